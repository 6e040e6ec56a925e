//! Contracts and studies far beyond any real one get one short message that states the limit.

use super::case::{sound_lab, texts_only};
use crate::support::{Lab, must_raise};

const DEEP: usize = 50_000;
const LONG: usize = 100_000;

/// The sound claim with another coordinate.
fn claim(coordinate: &str) -> String {
    include_str!("sound/claims.claim").replace("mean(h[t = last])", coordinate)
}

/// Definitions of `a0` to `a{last}`, each made from the one before.
fn chain(keyword: &str, first: &str, step: &str, last: usize) -> String {
    let link = |i| format!("{keyword} a{} = {}\n", i + 1, step.replace('@', &format!("a{i}")));
    format!("{keyword} a0 = {first}\n{}", (0..last).map(link).collect::<String>())
}

fn check(text: &str) -> String {
    let output =
        texts_only().write("claims.claim", text).claimc(&["check", "tank.claim", "claims.claim"]);
    assert_eq!(output.status, 1, "{:.2000}", output.stderr);
    assert!(output.stderr.ends_with("failed: 1 error\n"), "{:.2000}", output.stderr);
    output.stderr
}

#[test]
fn nested_brackets() {
    let _codes = must_raise(&["too-deep"]);
    insta::assert_snapshot!(check(&claim(&format!(
        "{}h{}",
        "abs(".repeat(DEEP),
        ")".repeat(DEEP)
    ))));
    for open in ["(", "[", "(\n"] {
        assert!(check(&claim(&open.repeat(DEEP))).contains("the limit is 100 open brackets"));
    }
}

#[test]
fn nested_braces() {
    insta::assert_snapshot!(check(&("claim c {".repeat(DEEP) + &"}".repeat(DEEP))));
    assert!(check(&"{".repeat(DEEP)).contains("the limit is 100 open braces"));
}

#[test]
fn chained_terms() {
    let _codes = must_raise(&["too-long"]);
    insta::assert_snapshot!(check(&claim(&format!("h{}", " + h".repeat(LONG)))));
    for text in ["-".repeat(LONG) + "h", "not ".repeat(LONG) + "west"] {
        assert!(check(&claim(&text)).contains("the limit is 4000 names, numbers and signs"));
    }
}

#[test]
fn chained_lets() {
    let _codes = must_raise(&["too-large"]);
    let text = claim(&format!("a{LONG}")) + &chain("let", "mean(h[t = last])", "@ + 1 m", LONG);
    insta::assert_snapshot!(check(&text));
}

#[test]
fn doubling_lets() {
    let text = claim("a60") + &chain("let", "mean(h[t = last])", "@ + @", 60);
    assert!(check(&text).contains("the limit is 5000 operations"));
}

#[test]
fn chained_regions() {
    let text = claim(&format!("mean(h[t = last, a{LONG}])"))
        + &chain("region", "west", "@ and x > 0", LONG);
    assert!(check(&text).contains("the limit is 5000 operations"));
}

#[test]
fn a_line_of_quotes() {
    assert!(check(&"\"\\".repeat(LONG)).contains("this string is never closed"));
}

#[test]
fn a_huge_file() {
    let _codes = must_raise(&["file-too-large"]);
    insta::assert_snapshot!(check(&"# padding\n".repeat(500_000)));
}

/// The sound study with this many methods and draws.
fn crowded(methods: usize, draws: usize) -> Lab {
    let lab = texts_only();
    let method = |i| format!("[[method]]\nname = \"m{i}\"\nartifacts = \"m{i}.h5\"\n");
    let more: String = (1..methods).map(method).collect();
    lab.write(
        "study.toml",
        format!("{}{more}[bootstrap]\ndraws = {draws}", lab.read("study.toml")),
    );
    lab
}

fn refusal(lab: &Lab) -> String {
    let output = lab.claimc(&["check", "study.toml"]);
    assert_eq!(output.status, 1, "{:.2000}", output.stderr);
    output.stderr
}

#[test]
fn draws_and_methods_are_limited_together() {
    let _codes = must_raise(&["too-many-methods"]);
    assert_eq!(crowded(100, 500_000).claimc(&["check", "study.toml"]).status, 0);
    assert!(refusal(&crowded(100, 500_001)).contains("100 methods can have at most 500000 draws"));
    assert!(refusal(&crowded(1001, 10)).contains("at most 1000 methods"));
}

#[test]
fn a_huge_study() {
    let lab = texts_only();
    assert!(refusal(lab.write("study.toml", "# padding\n".repeat(500_000))).contains("4 MiB"));
}

#[test]
fn a_data_file_named_as_a_table_is_not_read() {
    let lab = texts_only();
    // The file is one hole, and takes no room.
    std::fs::File::create(lab.path("samples.csv")).unwrap().set_len(1 << 36).unwrap();
    assert!(refusal(&lab).contains("at most 2 GiB"));
}

/// The limit on memory leaves no room for the stacks of so many threads.
#[cfg(target_os = "linux")]
#[test]
fn more_threads_than_the_system_allows() {
    let _codes = must_raise(&["threads"]);
    let script = "ulimit -v 1000000; exec \"$0\" run study.toml --out out --threads 1000";
    let mut shell = std::process::Command::new("sh");
    let output = sound_lab().execute(shell.args(["-c", script, env!("CARGO_BIN_EXE_claimc")]));
    assert_eq!(output.status, 1, "{}", output.stderr);
}
