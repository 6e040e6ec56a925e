//! `--help`, which lists the commands by the step of the work, and `claimc completions`.

use clap::builder::Styles;
use clap::{Command, CommandFactory};
use clap_complete::Shell;

use super::arguments::Cli;

/// The steps of the work, each with one example for each of its commands. `--help` follows it.
const STEPS: &[(&str, &[&str])] = &[
    (
        "Start",
        &[
            "claimc demo",
            "claimc init --reference data.npz --method fno=fno.npz --rows 180:",
            "claimc inspect reference.h5",
            "claimc completions fish > ~/.config/fish/completions/claimc.fish",
        ],
    ),
    (
        "Write the claims",
        &[
            "claimc check --data",
            "claimc plan",
            "claimc fmt contracts",
            "claimc design",
            "claimc lsp",
        ],
    ),
    ("Register", &["claimc freeze"]),
    (
        "Judge",
        &[
            "claimc run",
            "claimc calibrate",
            "claimc verdict",
            "claimc audit",
            "claimc measure --shard 1/8",
        ],
    ),
    (
        "Examine",
        &[
            "claimc explain --claim warm --method FNO --sample 7 --draw why.svg",
            "claimc controls",
            "claimc analyze",
        ],
    ),
    ("Publish", &["claimc report", "claimc verify --study study.toml"]),
];

/// The command line, with its commands in the order of [`STEPS`] and an example under each.
pub(super) fn command() -> Command {
    let mut claimc = Cli::command();
    let styles = Styles::default();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let width = claimc.get_subcommands().map(|command| command.get_name().len()).max().unwrap_or(0);
    let mut listing = String::new();
    for (step, examples) in STEPS {
        listing += &format!("{header}{step}:{header:#}\n");
        for example in *examples {
            let name = command_in(example);
            claimc = claimc.mut_subcommand(name, |command| {
                let about = command.get_about().cloned().unwrap_or_default();
                listing += &format!("  {literal}{name:width$}{literal:#}  {about}\n");
                listing += &format!("  {:width$}    $ {example}\n", "");
                command.after_help(format!("{header}Example:{header:#}\n  {example}"))
            });
        }
        listing += "\n";
    }
    claimc.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{listing}\
         {header}Options:{header:#}\n{{options}}\n\n\
         Start with `claimc demo`. For a command's options, try `claimc COMMAND --help`."
    ))
}

fn command_in(example: &str) -> &str {
    example.split(' ').nth(1).unwrap_or_default()
}

/// The script that teaches a shell our commands and flags.
pub(super) fn completions(shell: Shell) -> String {
    let mut script = vec![];
    clap_complete::generate(shell, &mut command(), "claimc", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn examples() -> impl Iterator<Item = &'static str> {
        STEPS.iter().flat_map(|(_, examples)| examples.iter().copied())
    }

    #[test]
    fn every_command_has_one_step_and_one_example() {
        let claimc = Cli::command();
        let commands = claimc.get_subcommands().map(Command::get_name).sorted().collect_vec();
        assert_eq!(examples().map(command_in).sorted().collect_vec(), commands);
    }

    #[test]
    fn every_example_parses() {
        for example in examples() {
            let before_the_shell = example.split(' ').take_while(|word| *word != ">");
            if let Err(fault) = command().try_get_matches_from(before_the_shell) {
                panic!("{example}\n{fault}");
            }
        }
    }
}
