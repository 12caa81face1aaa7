//! The meta-rules of a store, and its tree of algorithms, for people to read.

use std::sync::Arc;

use crate::error::{Result, bail, list_names};
use crate::learn::hierarchy::Contrast;
use crate::learn::rules::{MetaRules, Rule, RuleBook, best_of};
use crate::message::{Notice, notice};
use crate::options::Options;
use crate::snapshot::{Frame, Snapshot, View};
use crate::stats::summary::column_means;
use crate::table::{Columns, Table};

impl Snapshot {
    /// The conditions under which one algorithm beats another, strongest first.
    ///
    /// `about` keeps the rules about one algorithm, or about a pair; leave it empty for all. Unless the options
    /// name a kind of [`MetaRules`], it is `pmr`, or `hmr-hc` where that would be more than 400 rule sets.
    ///
    /// The columns are `better, worse, rule, support, confidence, ties, base_rate, problems`. Of the problems
    /// that know both algorithms, `support` is the share that meet the rule and `problems` their number.
    /// `better` wins on a share `confidence` of these, against `base_rate` of all, and ties on a share `ties`.
    ///
    /// ```
    /// use whichalgo::{Database, Options, Problem};
    ///
    /// let database = Database::in_memory()?;
    /// database.write(|tx| {
    ///     (1..=60).try_for_each(|size| {
    ///         let (name, [smo, tree]) = (size.to_string(), if size > 40 { [1.0, 2.0] } else { [2.0, 1.0] });
    ///         tx.add_problem(&Problem::new(&name).feature("size", size.into()).rank("smo", smo).rank("tree", tree))
    ///     })
    /// })?;
    /// let rules = database.snapshot()?.rules(&["smo"], &Options::new())?;
    /// assert_eq!(rules.texts("better")?, ["smo"]);
    /// assert!(rules.texts("rule")?[0].starts_with("size > 4"));
    /// # Ok::<(), whichalgo::Error>(())
    /// ```
    pub fn rules(&self, about: &[&str], options: &Options) -> Result<Table> {
        let (frame, view) = self.ranked_view(options)?;
        let (book, notices) = view.rule_book(&frame, about, options)?;
        Ok(rule_columns(&book.strongest_first(), &frame).table(notices))
    }

    /// The tree of algorithms that rank alike, one row for each node, parents first.
    ///
    /// It is built by complete linkage, or by bisecting k-means under [`MetaRules::HmrBkm`]. The columns are
    /// `tree` (the drawing), `node, parent, algorithm` (at a leaf), `distance` (the largest between two rank
    /// columns below the node) and `mean_rank` (the best below it). An inner node is drawn as the pair that
    /// its rules are about.
    pub fn algorithm_tree(&self, options: &Options) -> Result<Table> {
        let (frame, view) = self.ranked_view(options)?;
        let kind = if options.meta_rules == MetaRules::None { MetaRules::HmrHc } else { options.meta_rules };
        let Some(tree) = kind.tree(&view.training.ranks, options.seed) else {
            bail!("{kind} builds no tree of algorithms; choose hmr-hc or hmr-bkm");
        };
        let names = &frame.algorithms.names;
        let means = column_means(names.len(), view.training.ranks.rows());
        let nodes = walk(&tree, names.len());
        let drawing = |node: &Node| match node.contrast {
            None => format!("{}{}", node.branch, names[node.members[0]]),
            Some(contrast) => {
                let [first, second] = contrast.sides.each_ref().map(|side| &names[best_of(side, &means)]);
                format!("{}({first} vs {second})", node.branch)
            }
        };
        let leaf = |node: &Node| node.contrast.is_none().then(|| &names[node.members[0]]);
        Ok(Columns::new()
            .text("tree", nodes.iter().map(drawing))
            .count("node", 1..=nodes.len())
            .optional_count("parent", nodes.iter().map(|node| node.parent))
            .optional_text("algorithm", nodes.iter().map(leaf))
            .number("distance", nodes.iter().map(|node| node.contrast.map_or(f64::NAN, |inner| inner.height)))
            .number("mean_rank", nodes.iter().map(|node| means[best_of(&node.members, &means)]))
            .table(view.notices.clone()))
    }

    /// The store as the options see it, which must have something to compare.
    pub(crate) fn ranked_view(&self, options: &Options) -> Result<(Arc<Frame>, Arc<View>)> {
        let frame = self.frame(&options.scope, None)?;
        frame.require_choice(self.catalog())?;
        let view = self.view(&frame, &options.control)?;
        if view.training.ranked_rows().is_empty() {
            bail!(
                "no stored problem has results of two or more algorithms, so none can be compared; add some"
            );
        }
        Ok((frame, view))
    }
}

impl View {
    /// The rules that [`Snapshot::rules`] shows, and the notices that go with them.
    pub(crate) fn rule_book(
        &self,
        frame: &Frame,
        about: &[&str],
        options: &Options,
    ) -> Result<(RuleBook, Vec<Notice>)> {
        if frame.features.len() == 0 {
            bail!("rules are about features, and the store has none; add them with `ingest --features`");
        }
        let names = &frame.algorithms.names;
        let wanted = positions(about, &frame.algorithms.names)?;
        let pairs_of = |kind: MetaRules| {
            let mut pairs = kind.pairs(&self.training.ranks, options.seed);
            pairs.retain(|pair| wanted.iter().all(|algorithm| pair.contains(algorithm)));
            (kind.warning(pairs.len(), names.len()), pairs)
        };
        let mut notices = self.notices.clone();
        let is_chosen = options.meta_rules != MetaRules::None;
        let (warning, mut pairs) = pairs_of(if is_chosen { options.meta_rules } else { MetaRules::Pmr });
        match warning {
            Some(warning) if is_chosen => options.control.warn_slow(&warning),
            Some(_) => {
                notices.push(notice!(
                    Method,
                    "these are the rules of hmr-hc; --meta-rules pmr learns all {} rule sets",
                    pairs.len()
                ));
                pairs = pairs_of(MetaRules::HmrHc).1;
            }
            None => {}
        }
        let book = RuleBook::for_pairs(&self.training, &pairs, options.seed, &options.control)?;
        if pairs.is_empty() {
            notices.push(notice!(
                Method,
                "the tree of algorithms does not contrast this pair; --meta-rules pmr does"
            ));
        } else if book.rules().is_empty() {
            notices.push(notice!(LittleEvidence, "no rule was found: the features do not tell when one algorithm beats another, or the problems are too few"));
        }
        Ok((book, notices))
    }
}

fn positions(about: &[&str], names: &[String]) -> Result<Vec<usize>> {
    if about.len() > 2 || matches!(about, [first, second] if first == second) {
        bail!("a rule is about two algorithms; name one algorithm or a pair, not {}", list_names(about));
    }
    let position = |wanted: &&str| match names.iter().position(|name| name == wanted) {
        Some(position) => Ok(position),
        None => {
            bail!("there is no algorithm {wanted:?} to find rules about; choose from {}", list_names(names))
        }
    };
    about.iter().map(position).collect()
}

fn rule_columns(rules: &[&Rule], frame: &Frame) -> Columns {
    Columns::new()
        .text("better", rules.iter().map(|rule| &frame.algorithms.names[rule.better]))
        .text("worse", rules.iter().map(|rule| &frame.algorithms.names[rule.worse]))
        .text("rule", rules.iter().map(|rule| rule.describe(&frame.features.names)))
        .number("support", rules.iter().map(|rule| rule.support))
        .number("confidence", rules.iter().map(|rule| rule.confidence))
        .number("ties", rules.iter().map(|rule| rule.ties))
        .number("base_rate", rules.iter().map(|rule| rule.base_rate))
        .count("problems", rules.iter().map(|rule| rule.problems))
}

struct Node<'a> {
    members: Vec<usize>,
    /// `None` at a leaf.
    contrast: Option<&'a Contrast>,
    /// Nodes are numbered from 1.
    parent: Option<usize>,
    /// The lines to the left of this node, and to the left of its children's.
    branch: String,
    indent: String,
}

/// The nodes in the order in which they are drawn.
fn walk(tree: &[Contrast], algorithms: usize) -> Vec<Node<'_>> {
    let node = |members: Vec<usize>, parent, branch, indent| {
        let splits = |contrast: &&Contrast| {
            contrast.sides[0][0] == members[0]
                && contrast.sides.iter().map(Vec::len).sum::<usize>() == members.len()
        };
        Node { contrast: tree.iter().find(splits), members, parent, branch, indent }
    };
    let mut nodes = Vec::new();
    let mut open = vec![node((0..algorithms).collect(), None, String::new(), String::new())];
    while let Some(next) = open.pop() {
        let sides = next.contrast.into_iter().flat_map(|contrast| contrast.sides.iter().rev());
        for (side, lines) in sides.zip([["└ ", "  "], ["├ ", "│ "]]) {
            let [branch, indent] = lines.map(|line| format!("{}{line}", next.indent));
            open.push(node(side.clone(), Some(nodes.len() + 1), branch, indent));
        }
        nodes.push(next);
    }
    nodes
}
