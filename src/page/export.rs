//! The rankings as Markdown and as LaTeX.

use common::diagnostic::printable;
use itertools::Itertools;

use super::document::Table;

pub(super) fn markdown(tables: &[(String, Table)]) -> String {
    let line = |cells: &[String]| {
        format!("| {} |\n", cells.iter().map(|own| for_markdown(own)).join(" | "))
    };
    let table = |(name, table): &(String, Table)| {
        let rule = "|:--".repeat(table.words) + &"|--:".repeat(table.header.len() - table.words);
        let rows = table.rows.iter().map(|row| line(row)).join("");
        let (name, note) = (for_markdown(name), for_markdown(&table.note));
        format!("## {name}\n\n{}{rule}|\n{rows}\n{note}\n", line(&table.header))
    };
    tables.iter().map(table).join("\n")
}

pub(super) fn latex(tables: &[(String, Table)]) -> String {
    let line = |cells: &[String]| {
        format!("    {} \\\\\n", cells.iter().map(|own| for_latex(own)).join(" & "))
    };
    let table = |(name, table): &(String, Table)| {
        [
            "\\begin{table}\n  \\centering\\footnotesize\\setlength{\\tabcolsep}{2.5pt}\n"
                .to_owned(),
            format!("  \\caption{{{}. {}}}\n", for_latex(name), for_latex(&table.note)),
            format!(
                "  \\begin{{tabular}}{{{}{}}}\n",
                "l".repeat(table.words),
                "r".repeat(table.header.len() - table.words)
            ),
            format!("    \\toprule\n{}    \\midrule\n", line(&table.header)),
            table.rows.iter().map(|row| line(row)).join(""),
            "    \\bottomrule\n  \\end{tabular}\n\\end{table}\n".to_owned(),
        ]
        .concat()
    };
    format!("% Needs \\usepackage{{booktabs}}.\n\n{}", tables.iter().map(table).join("\n"))
}

/// `spell` gives what stands for a character that cannot stand for itself.
fn escape(text: &str, spell: impl Fn(char) -> Option<String>) -> String {
    let text = printable(text).replace(['\n', '\t'], " ");
    text.chars().map(|c| spell(c).unwrap_or_else(|| c.to_string())).collect()
}

fn for_markdown(text: &str) -> String {
    // A bracket makes a link only if another, or a parenthesis, follows it.
    let text = escape(text, |c| "\\`*_<>|&#~$".contains(c).then(|| format!("\\{c}")));
    text.replace("](", "]\\(").replace("][", "]\\[")
}

fn for_latex(text: &str) -> String {
    escape(text, |c| match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => Some(format!("\\{c}")),
        // At the start of a row, these would be read as options of the line break before it.
        '[' | '*' => Some(format!("{{{c}}}")),
        '\\' => Some("\\textbackslash{}".to_owned()),
        '~' => Some("\\textasciitilde{}".to_owned()),
        '^' => Some("\\textasciicircum{}".to_owned()),
        '<' | '>' | '|' => Some(format!("${c}$")),
        '−' => Some("$-$".to_owned()),
        _ => None,
    })
}
