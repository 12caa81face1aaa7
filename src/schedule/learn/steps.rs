//! Feature steps: what each requires, and which sets of them are worth validating.

/// Each candidate set costs at least this many times the one before, and more where there would be too many.
const LEAST_GROWTH: f32 = 2.0;
const MOST_SETS: f32 = 5.0;

#[derive(Clone, Debug, Default)]
pub(crate) struct StepNode {
    pub requires: Vec<usize>,
    /// Whether the data's authors suggest computing it.
    pub is_default: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct StepGraph {
    pub steps: Vec<StepNode>,
    /// For each feature, the steps that must be paid before it may be used.
    pub steps_of_feature: Vec<Vec<usize>>,
}

impl StepGraph {
    /// These steps and all that they require, cheapest first as far as the requirements allow.
    pub(super) fn in_order(&self, wanted: impl IntoIterator<Item = usize>, costs: &[f32]) -> Vec<usize> {
        let mut pending: Vec<usize> = Vec::new();
        let mut to_add: Vec<usize> = wanted.into_iter().collect();
        while let Some(step) = to_add.pop() {
            if !pending.contains(&step) {
                pending.push(step);
                to_add.extend(&self.steps[step].requires);
            }
        }
        pending.sort_by(|&a, &b| costs[a].total_cmp(&costs[b]).then(a.cmp(&b)));
        let mut order = Vec::new();
        while !pending.is_empty() {
            let is_ready =
                |&step: &usize| self.steps[step].requires.iter().all(|other| order.contains(other));
            let next = pending.iter().position(is_ready).unwrap_or(0);
            order.push(pending.remove(next));
        }
        order
    }

    pub(super) fn usable_features(&self, paid: &[usize]) -> Vec<usize> {
        let is_usable =
            |&feature: &usize| self.steps_of_feature[feature].iter().all(|step| paid.contains(step));
        (0..self.steps_of_feature.len()).filter(is_usable).collect()
    }

    /// Sets of the cheapest steps, from one that costs a `negligible` time up to all, and then the default steps.
    pub(super) fn candidates(&self, costs: &[f32], negligible: f32) -> Vec<Vec<usize>> {
        let all = 0..self.steps.len();
        let cost_of = |steps: &[usize]| steps.iter().map(|&step| costs[step]).sum::<f32>();
        let mut steps = self.giving_features(&self.in_order(all.clone(), costs), costs);
        let growth = libm::powf(cost_of(&steps) / negligible, 1.0 / MOST_SETS).max(LEAST_GROWTH);
        let mut candidates = vec![steps.clone()];
        while cost_of(&steps) > negligible {
            let affordable = (cost_of(&steps) / growth).max(negligible);
            while cost_of(&steps) > affordable {
                steps.pop();
            }
            candidates.insert(0, self.giving_features(&steps, costs));
        }
        let defaults = self.in_order(all.filter(|&step| self.steps[step].is_default), costs);
        candidates.push(self.giving_features(&defaults, costs));
        candidates
    }

    /// The same steps, with another and those that it requires.
    pub(super) fn with(&self, steps: &[usize], added: usize, costs: &[f32]) -> Vec<usize> {
        self.giving_features(&self.in_order(steps.iter().copied().chain([added]), costs), costs)
    }

    /// The same steps, without one and those that require it.
    pub(super) fn without(&self, steps: &[usize], dropped: usize, costs: &[f32]) -> Vec<usize> {
        let mut kept = steps.to_vec();
        kept.retain(|&step| !self.in_order([step], costs).contains(&dropped));
        self.giving_features(&kept, costs)
    }

    /// Those of the steps that some usable feature needs.
    fn giving_features(&self, steps: &[usize], costs: &[f32]) -> Vec<usize> {
        let usable = self.usable_features(steps);
        self.in_order(
            usable.into_iter().flat_map(|feature| self.steps_of_feature[feature].iter().copied()),
            costs,
        )
    }
}
