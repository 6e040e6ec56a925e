//! The tables of a document as Markdown and as LaTeX, each named by the heading just before it.

use common::diagnostic::printable;
use itertools::Itertools;

use super::latex;
use super::model::{Document, Part};
use super::table::TextTable;

impl Document {
    pub fn to_markdown(&self) -> String {
        self.named_tables().map(markdown).join("\n")
    }

    pub fn to_latex(&self) -> String {
        let tables = self.named_tables().map(latex).join("\n");
        format!("% Needs \\usepackage{{booktabs}}.\n\n{tables}")
    }

    fn named_tables(&self) -> impl Iterator<Item = (&str, &TextTable)> {
        self.parts().tuple_windows().filter_map(|pair| match pair {
            (Part::Heading { title, .. }, Part::Table(table)) => Some((title.as_str(), table)),
            _ => None,
        })
    }
}

fn markdown((name, table): (&str, &TextTable)) -> String {
    let line = |cells: &Vec<String>| {
        format!("| {} |\n", cells.iter().map(|cell| for_markdown(cell)).join(" | "))
    };
    let rule = "|:--".repeat(table.words) + &"|--:".repeat(table.header.len() - table.words);
    let (header, rows) = (line(&table.header), table.rows.iter().map(line).join(""));
    let (name, note) = (for_markdown(name), for_markdown(&table.note));
    format!("## {name}\n\n{header}{rule}|\n{rows}\n{note}\n")
}

fn latex((name, table): (&str, &TextTable)) -> String {
    let line = |cells: &Vec<String>| {
        format!("    {} \\\\\n", cells.iter().map(|cell| for_latex(cell)).join(" & "))
    };
    let columns = "l".repeat(table.words) + &"r".repeat(table.header.len() - table.words);
    let (header, rows) = (line(&table.header), table.rows.iter().map(line).join(""));
    let (name, note) = (for_latex(name), for_latex(&table.note));
    format!(
        r"\begin{{table}}
  \centering\footnotesize\setlength{{\tabcolsep}}{{2.5pt}}
  \caption{{{name}. {note}}}
  \begin{{tabular}}{{{columns}}}
    \toprule
{header}    \midrule
{rows}    \bottomrule
  \end{{tabular}}
\end{{table}}
"
    )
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
    escape(text, |c| Some(latex::spell(c)))
}
