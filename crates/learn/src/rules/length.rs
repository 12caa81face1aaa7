//! Description lengths in bits, as Quinlan (1995) counts them and RIPPER uses them.

/// The bits that state a rule, halved because conditions are redundant.
pub(super) fn rule_bits(conditions: usize, possible_conditions: usize) -> f64 {
    if conditions == 0 {
        return 0.0;
    }
    let chosen = conditions as f64;
    let possible = possible_conditions as f64;
    let size = libm::log2(chosen);
    let size_of_size = if conditions > 1 { 2.0 * libm::log2(size) } else { 0.0 };
    (size + size_of_size + subset_bits(possible, chosen, chosen)) / 2.0
}

/// The bits that point out a rule set's mistakes on `rows` rows.
pub(super) fn exception_bits(rows: usize, positives: usize, covered: usize, covered_positives: usize) -> f64 {
    let inside = covered as f64;
    let outside = (rows - covered) as f64;
    let false_alarms = (covered - covered_positives) as f64;
    let misses = (positives - covered_positives) as f64;
    let errors = false_alarms + misses;
    let false_alarm_share = positives as f64 / rows as f64;
    // The larger part is coded against the errors expected in it, the smaller against those it has.
    let (expected_inside, expected_outside) = if inside > outside {
        (errors * false_alarm_share, misses)
    } else {
        (false_alarms, errors * (1.0 - false_alarm_share))
    };
    libm::log2(rows as f64 + 1.0)
        + subset_bits(inside, false_alarms, expected_inside)
        + subset_bits(outside, misses, expected_outside)
}

/// The bits that name `chosen` of `all` things to someone who expects `expected` of them.
fn subset_bits(all: f64, chosen: f64, expected: f64) -> f64 {
    let bits = |count: f64, chance: f64| {
        if count > 0.0 { -count * libm::log2(chance.clamp(1e-12, 1.0)) } else { 0.0 }
    };
    bits(chosen, expected / all) + bits(all - chosen, 1.0 - expected / all)
}
