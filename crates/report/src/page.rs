//! The page: an index of the functions, and a section for each.

use std::fmt::{self, Write};

use crate::chart::write_chart;
use crate::diagram::write_diagram;
use crate::html::{Escaped, counted, shortened};
use crate::tables::{write_comparison, write_listing};
use crate::{Build, FunctionReport, Graph, Report, Source};

/// Even if something did escape escaping, the browser would run and fetch nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

/// The HTML of `report`.
pub fn render(report: &Report) -> String {
    let mut out = String::new();
    write_page(&mut out, report).expect("a string takes any text");
    out
}

fn write_page(out: &mut String, report: &Report) -> fmt::Result {
    let (title, processor) = (Escaped(report.title), Escaped(report.processor));
    out.push_str("<!doctype html>\n<html lang=en><meta charset=utf-8>");
    write!(out, "<meta http-equiv=Content-Security-Policy content=\"{POLICY}\">")?;
    out.push_str("<meta name=viewport content='width=device-width, initial-scale=1'>");
    writeln!(out, "<title>{title} for {processor}</title><style>\n{}</style>", include_str!("style.css"))?;
    write!(out, "<h1>{title} <small>compiled by gcnc for {processor}</small></h1>")?;
    if report.functions.len() != 1 {
        write_index(out, report)?;
    }
    for (index, function) in report.functions.iter().enumerate() {
        let name = shortened(&function.name, 200);
        write!(out, "\n<section id=f{index}><h2>{} <small>{}</small></h2>", Escaped(&name), function.kind)?;
        write_function(out, function, report.source, index == 0)?;
        out.push_str("</section>");
    }
    out.write_str("\n</html>\n")
}

fn write_index(out: &mut String, report: &Report) -> fmt::Result {
    out.push_str("<table class=index><tr><th>Function<th>Kind<th>Blocks<th>Divergent branches<th>Instructions");
    out.push_str("<th>Most live VGPRs<th>Most live SGPRs");
    for (index, function) in report.functions.iter().enumerate() {
        write!(out, "<tr><td><a href=#f{index}>{}</a><td>{}", Escaped(&shortened(&function.name, 70)), function.kind)?;
        write!(out, "<td>{}<td>{}", function.before.nodes.len(), function.before.divergent_branches())?;
        if let Some(Build { listing, .. }) = function.builds.first() {
            write!(out, "<td>{}<td>{}<td>{}", listing.pressures().count(), listing.peak().vgprs, listing.peak().sgprs)?;
        }
    }
    out.push_str("</table>");
    if report.omitted > 0 {
        let omitted = counted(report.omitted, "more function is", "more functions are");
        write!(out, "<p class=note>{omitted} left out, to keep the page small enough for a browser.")?;
    }
    Ok(())
}

fn write_function(out: &mut String, function: &FunctionReport, source: &Source, is_open: bool) -> fmt::Result {
    let mut builds: Vec<&Build> = function.builds.iter().collect();
    builds.sort_by_key(|build| build.lanes);
    write_figures(out, &builds)?;
    let details = if is_open { "<details open>" } else { "<details>" };

    write!(out, "{details}<summary>Control flow</summary><p class=note>")?;
    out.push_str("A diamond is a branch at which lanes can disagree. Dashed edges close loops. ");
    out.push_str(
        "Hollow blocks are the structurizer's. A block without a name goes by its last line.<div class=columns>",
    );
    write_graph(out, "Before structurizing", &function.before)?;
    write_graph(out, "After structurizing", &function.after)?;

    write!(out, "</div></details>{details}<summary>Register pressure</summary><p class=note>")?;
    out.push_str("The registers that hold a needed value at each instruction.<div class=columns>");
    let top = builds.iter().map(|build| build.listing.peak()).map(|peak| peak.vgprs.max(peak.sgprs)).max();
    for build in &builds {
        let peak = build.listing.peak();
        write!(
            out,
            "<div><h3>Wave{} <small>at most <span class='key vector'>{} VGPRs</span>",
            build.lanes, peak.vgprs
        )?;
        write!(out, " and <span class='key scalar'>{} SGPRs</span></small></h3>", peak.sgprs)?;
        write_chart(out, &build.listing, top.unwrap_or(0))?;
        out.push_str("</div>");
    }
    out.push_str("</div></details>");

    if let Some(build) = function.builds.first() {
        write!(out, "{details}<summary>IR beside its assembly, wave{}</summary><p class=note>", build.lanes)?;
        out.push_str(
            "In the order of the assembly. <span class=exec>Coloured</span> instructions change which lanes run.",
        );
        write_listing(out, &build.listing, source)?;
        out.push_str("</details>");
    }
    if let [narrow, wide] = builds[..] {
        write!(out, "{details}<summary>Wave32 beside wave64</summary><p class=note>")?;
        out.push_str("Rows whose instructions differ in more than their operands are shaded.");
        write_comparison(out, narrow, wide)?;
        out.push_str("</details>");
    }
    Ok(())
}

fn write_figures(out: &mut String, builds: &[&Build]) -> fmt::Result {
    out.push_str("<table class=figures><tr><th>");
    for (label, _) in builds.first().map_or(&[][..], |build| &build.figures) {
        write!(out, "<th>{label}")?;
    }
    for build in builds {
        write!(out, "<tr><th>Wave{}", build.lanes)?;
        build.figures.iter().try_for_each(|(_, value)| write!(out, "<td>{}", Escaped(value)))?;
    }
    out.write_str("</table>")
}

fn write_graph(out: &mut String, title: &str, graph: &Graph) -> fmt::Result {
    let blocks = counted(graph.nodes.len(), "block", "blocks");
    let branches = counted(graph.divergent_branches(), "divergent branch", "divergent branches");
    write!(out, "<div><h3>{title} <small>{blocks}, {branches}</small></h3>")?;
    write_diagram(out, graph)?;
    out.write_str("</div>")
}
