//! A bar chart, as SVG.

use maud::{Markup, html};

const WIDTH: i64 = 420;
/// Room for the figures at the left, and for the labels above and below.
const LEFT: i64 = 110;
const MARGIN: i64 = 20;
const HEIGHT: i64 = 140;
const MOST_LABELS: usize = 6;

pub(super) struct Bar {
    pub label: String,
    /// The second stands on the first.
    pub values: [i64; 2],
}

/// The least round figure that is at least `most`, and has a whole half.
fn top(most: i64) -> i64 {
    let powers = std::iter::successors(Some(1_i64), |power| power.checked_mul(10));
    powers
        .flat_map(|power| [2, 4, 6, 10].map(|times| power.saturating_mul(times)))
        .find(|&round| round >= most)
        .unwrap_or(most)
}

/// `names` are those of its one or two values.
pub(super) fn bars(
    title: &str,
    names: &[&str],
    bars: &[Bar],
    show: impl Fn(i64) -> String,
) -> Markup {
    let top = top(bars
        .iter()
        .map(|bar| bar.values.iter().sum())
        .max()
        .unwrap_or(0));
    // Rounded up, so that a small figure is still seen.
    let scaled = |value: i64| (value.max(0) * HEIGHT + top - 1) / top;
    let (step, floor) = (
        WIDTH / bars.iter().map(|_| 1).sum::<i64>().max(1),
        MARGIN + HEIGHT,
    );
    let (width, every) = (step * 3 / 4, bars.len().div_ceil(MOST_LABELS));
    html! { section.card {
        h2 { (title) }
        @if let [major, minor] = names { p.hint { span.key { (major) } " " span.key.minor { (minor) } } }
        svg.chart viewBox={ "0 0 " (LEFT + WIDTH + MARGIN) " " (floor + MARGIN) } role="img" aria-label=(title) {
            @for figure in [0, top / 2, top] {
                @let y = floor - scaled(figure);
                line x1=(LEFT) x2=(LEFT + WIDTH) y1=(y) y2=(y) {}
                text x=(LEFT - 6) y=(y + 4) text-anchor="end" { (show(figure)) }
            }
            @for ((place, Bar { label, values }), at) in bars.iter().enumerate().zip(0_i64..) {
                @let (x, [first, second]) = (LEFT + at * step, values.map(scaled));
                g {
                    title { (label) @for (name, &value) in names.iter().zip(values) { " · " (name) " " (show(value)) } }
                    rect x=(x) width=(width) rx="2" y=(floor - first) height=(first) {}
                    rect.minor x=(x) width=(width) rx="2" y=(floor - first - second) height=(second) {}
                }
                @if (bars.len() - 1 - place).is_multiple_of(every) { text x=(x + width / 2) y=(floor + MARGIN - 4) text-anchor="middle" { (label) } }
            }
        }
    } }
}

/// Of a share in thousandths.
pub(super) fn percent(permille: i64) -> String {
    format!("{}.{}%", permille / 10, permille % 10)
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_axis_ends_on_a_round_figure() {
        assert_eq!(
            [0, 3, 139_000, 600, 601].map(super::top),
            [2, 4, 200_000, 600, 1_000]
        );
    }
}
