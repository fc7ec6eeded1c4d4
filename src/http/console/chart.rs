//! A bar chart of two figures a day, as SVG.

use chrono::NaiveDate;
use maud::{Markup, html};

const STEP: i64 = 14;
const TOP: i64 = 22;
const HEIGHT: i64 = 140;

pub(super) struct Bar {
    pub day: NaiveDate,
    /// The second stands on the first.
    pub values: [i64; 2],
}

pub(super) fn daily(
    title: &str,
    [major, minor]: [&str; 2],
    bars: &[Bar],
    show: impl Fn(i64) -> String,
) -> Markup {
    let most = bars
        .iter()
        .map(|bar| bar.values.iter().sum::<i64>())
        .max()
        .unwrap_or(0);
    // Rounded up, so that a small figure is still seen.
    let scaled = |value: i64| (value * HEIGHT + most - 1).checked_div(most).unwrap_or(0);
    let (width, floor) = (bars.iter().map(|_| STEP).sum::<i64>(), TOP + HEIGHT);
    html! {
        section.card {
            h2 { (title) }
            p.hint { span.key { (major) } " " span.key.minor { (minor) } }
            svg.chart viewBox={ "0 0 " (width) " " (floor + TOP) } role="img" aria-label=(title) {
                text y=(TOP - 8) { (show(most)) }
                @for y in [TOP, TOP + HEIGHT / 2, floor] { line x2=(width) y1=(y) y2=(y) {} }
                @for (Bar { day, values: [first, second] }, at) in bars.iter().zip(0_i64..) {
                    g {
                        title { (day) ": " (major) " " (show(*first)) ", " (minor) " " (show(*second)) }
                        rect x=(at * STEP) width=(STEP - 4) rx="2" y=(floor - scaled(*first)) height=(scaled(*first)) {}
                        rect.minor x=(at * STEP) width=(STEP - 4) rx="2" y=(floor - scaled(*first) - scaled(*second)) height=(scaled(*second)) {}
                    }
                    @if at % 7 == 0 { text x=(at * STEP) y=(floor + TOP - 4) { (day.format("%-m/%-d")) } }
                }
            }
        }
    }
}
