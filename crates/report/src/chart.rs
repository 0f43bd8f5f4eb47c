//! Draws register pressure along the code.

use std::fmt::{self, Write};

use crate::Listing;
use crate::pressure::Pressure;

const WIDTH: usize = 540;
const HEIGHT: usize = 130;
/// Room for the numbers on the axes.
const MARGIN: usize = 30;

type Count = fn(&Pressure) -> u16;

/// `top` is the least count that the vertical axis must reach.
pub(crate) fn write_chart(out: &mut String, listing: &Listing, top: u16) -> fmt::Result {
    let pressures: Vec<Pressure> = listing.pressures().collect();
    let top = top.max(1).next_multiple_of(8);
    let y = |count: u16| 8 + HEIGHT - usize::from(count) * HEIGHT / usize::from(top);
    write!(out, "<svg class=chart viewBox='0 0 {} {}' role=img>", WIDTH + MARGIN + 4, HEIGHT + MARGIN)?;
    out.push_str("<title>Live registers at each instruction</title>");
    for count in [0, top / 2, top] {
        write!(out, "<path class=grid d='M{MARGIN} {}h{WIDTH}'/>", y(count))?;
        write!(out, "<text x={} y={} text-anchor=end>{count}</text>", MARGIN - 6, y(count) + 4)?;
    }
    let below = HEIGHT + MARGIN - 6;
    write!(out, "<text x={MARGIN} y={below}>1</text>")?;
    write!(out, "<text x={} y={below} text-anchor=middle>instruction</text>", MARGIN + WIDTH / 2)?;
    write!(out, "<text x={} y={below} text-anchor=end>{}</text>", MARGIN + WIDTH, pressures.len())?;

    // Where instructions outnumber pixels, each pixel shows the most.
    let group = pressures.len().div_ceil(WIDTH).max(1);
    let series: [(&str, Count); 2] = [("scalar", |it| it.sgprs), ("vector", |it| it.vgprs)];
    for (class, count_of) in series {
        write!(out, "<path class={class} d='M{MARGIN} {}", y(pressures.first().map_or(0, count_of)))?;
        for (index, chunk) in pressures.chunks(group).enumerate() {
            let end = MARGIN + (index * group + chunk.len()) * WIDTH / pressures.len();
            write!(out, "V{}H{end}", y(chunk.iter().map(count_of).max().unwrap_or(0)))?;
        }
        out.push_str("'/>");
    }
    out.write_str("</svg>")
}
