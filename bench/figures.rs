//! Medians, and figures printed against their targets.

/// Sorts the runs by a figure, and gives the middle one.
pub fn middle<T: Copy>(runs: &mut [T], figure: fn(T) -> f64) -> T {
    runs.sort_by(|&one, &other| figure(one).total_cmp(&figure(other)));
    runs[runs.len() / 2]
}

pub fn at_least(what: &str, figure: f64, target: f64) {
    println!(
        "  {what}: {figure:.2} (target {target} or more: {})",
        verdict(figure >= target)
    );
}

pub fn below(what: &str, figure: f64, target: f64) {
    println!(
        "  {what}: {figure:.2} (target under {target}: {})",
        verdict(figure < target)
    );
}

const fn verdict(met: bool) -> &'static str {
    if met { "met" } else { "MISSED" }
}
