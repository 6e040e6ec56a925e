//! The page, its figures and its tables. `.ci/check_page.py` looks at the page in a browser.

use std::fs;

use ndarray::Array1;

use crate::support::{Lab, Output};

const CLAIMS: &str = r#"
schema tank {
  field h: m stored "h[sample]"
  accuracy relative_l2
}

claim deep {
  "It is <b>deep</b> & wet."
  object     tank
  coordinate h
  focal      [10 m, inf)
  evidence   conformal(75%), selection(fdr = 50%)
}
"#;

const ODD: &str = "../a_b|<i>&50%";

/// Sample i is i + 1 metres deep. Seven calibrate, and `close` is off by (i + 1) / 16 on those.
fn study(evaluation: usize) -> Lab {
    let (lab, samples) = (Lab::new(), 7 + evaluation);
    let row = |at: usize| format!("{at},{}\n", if at < 7 { "calibration" } else { "evaluation" });
    let rows: String = (0..samples).map(row).collect();
    lab.write("s/claims.claim", CLAIMS).write("s/samples.csv", format!("sample,role\n{rows}"));
    lab.write(
        "s/study.toml",
        format!(
            "contracts = ['claims.claim']\n\
             [[object]]\nname = 'tank'\nreference = 'truth.h5'\nsamples = 'samples.csv'\n\
             [[method]]\nname = 'close'\nartifacts = 'close.h5'\n\
             [[method]]\nname = '{ODD}'\nartifacts = 'runs/odd.h5'\n\
             [bootstrap]\ndraws = 100\n"
        ),
    );
    depths(&lab, "s/truth.h5", samples, |h| h);
    depths(&lab, "s/close.h5", samples, |h| h + if h <= 7.0 { h / 16.0 } else { 0.25 });
    depths(&lab, "s/runs/odd.h5", samples, |h| if h == 9.0 { f64::NAN } else { h - 2.0 });
    lab
}

fn depths(lab: &Lab, file: &str, samples: usize, of_truth: impl Fn(f64) -> f64) {
    let _ = fs::remove_file(lab.path(file));
    lab.dataset(file, "h", &Array1::from_iter((1..=samples).map(|h| of_truth(h as f64))));
}

fn claimc(lab: &Lab, line: &str, status: i32) -> Output {
    let output = lab.claimc(&line.split(' ').collect::<Vec<_>>());
    assert_eq!(output.status, status, "{line}: {}", output.stderr);
    output
}

fn stage(lab: &Lab, command: &str) -> Output {
    claimc(lab, &format!("{command} s/study.toml --out out"), 0)
}

fn report(lab: &Lab) -> String {
    claimc(lab, "report out", 0);
    lab.read("out/report.html")
}

#[track_caller]
fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "expected `{words}` in:\n{text}");
}

#[test]
fn every_command_draws_the_same_page_from_the_same_results() {
    let lab = study(8);
    stage(&lab, "run");
    let page = lab.read("out/report.html");
    lab.write("out/report.html", "lost");
    assert_eq!(report(&lab), page);

    let elsewhere = lab.path("s/study.toml");
    claimc(&lab, &format!("run {} --out other --threads 1", elsewhere.display()), 0);
    assert_eq!(lab.read("other/report.html"), page);

    stage(&lab, "controls");
    stage(&lab, "analyze");
    let fuller = lab.read("out/report.html");
    for heading in ["Controls", "Robustness", "Interventions", "Held-out prediction"] {
        assert_has(&fuller, &format!("<h2>{heading}</h2>"));
        assert!(!page.contains(&format!("<h2>{heading}</h2>")));
    }
    assert_eq!(report(&lab), fuller);
    stage(&lab, "run");
    assert_eq!(lab.read("out/report.html"), fuller);
}

#[test]
fn the_page_has_the_registration_the_warnings_and_the_calibration() {
    let lab = study(8);
    let frozen = claimc(&lab, "freeze s/study.toml", 0).stdout;
    stage(&lab, "run");
    let page = lab.read("out/report.html");
    assert_has(&page, "The study is pre-registered");
    assert_has(&page, frozen.split_whitespace().last().unwrap());
    assert_has(&page, "this claim states no assumptions (claims.claim:7)");
    assert_has(&page, "In runs&#x2f;odd.h5:");
    assert_has(&page, "coordinate h\n");
    // The rank is 0.75 × (7 + 1), and its score 6 / 16.
    assert_has(&page, "rank 6 of 7: 0.375");

    lab.write("s/claims.claim", CLAIMS.replace("10 m", "11 m"));
    claimc(&lab, "freeze s/study.toml --amend deeper", 0);
    stage(&lab, "run");
    assert_has(&lab.read("out/report.html"), "<dt>Amended</dt><dd>deeper</dd>");
}

#[test]
fn the_latex_is_ascii_whatever_a_method_is_called() {
    let lab = study(8);
    let name = "β-VAE Ω² ±5° Éçøß ąþ Сеть 网络 ～＆ \u{e000}";
    lab.write("s/study.toml", lab.read("s/study.toml").replace(ODD, name));
    stage(&lab, "run");
    report(&lab);
    let latex = lab.read("out/leaderboards.tex");
    assert!(latex.is_ascii(), "{latex}");
    assert_has(
        &latex,
        r"$\beta$-VAE $\Omega$$^2$ $\pm$5$^\circ$ \'{E}\c{c}\o{}\ss{} ath Set' Wang Luo",
    );
    assert_has(&latex, r"\textasciitilde{}\& U+E000 & ");
}

#[test]
fn an_edited_table_is_not_said_to_be_removed() {
    let lab = study(8);
    stage(&lab, "run");
    report(&lab);
    lab.write("out/leaderboards.tex", "mine");
    depths(&lab, "s/close.h5", 15, |h| h + 0.5);
    let said = stage(&lab, "run").stderr;
    assert_has(&said, "removed the figures and leaderboards.md from out");
    assert_has(&said, "Edited, and so kept although out of date: leaderboards.tex.");
    assert_eq!(lab.read("out/leaderboards.tex"), "mine");
    assert!(!lab.path("out/leaderboards.md").exists());
}

#[test]
fn a_users_text_is_escaped_in_every_format_and_names_no_file() {
    let lab = study(8);
    stage(&lab, "run");
    let page = report(&lab);
    assert_has(&page, "It is &lt;b&gt;deep&lt;&#x2f;b&gt; &amp; wet.");
    for text in [page, lab.read("out/figures/01-rankings.svg")] {
        assert_has(&text, "a_b|&lt;i&gt;&amp;50%");
        assert!(!text.contains("<i>"));
    }
    assert_has(&lab.read("out/leaderboards.md"), r"| ../a\_b\|\<i\>\&50% | none |");
    assert_has(&lab.read("out/leaderboards.tex"), r"../a\_b$|$$<$i$>$\&50\% & none &");
    // Of the truths 8 to 15, those from 11 up stay above 10 m with an error of 0.25 ± 0.375.
    assert_has(&lab.read("out/leaderboards.md"), "| 0.625 |");
    let figures = lab.path("out/figures").read_dir().unwrap();
    let mut names: Vec<_> = figures.map(|file| file.unwrap().file_name()).collect();
    names.sort();
    let kinds = ["rankings", "verdicts", "rankings", "verdicts", "regions", "scores", "coverage"];
    let expected = kinds.iter().zip(1..).map(|(kind, number)| format!("0{number}-{kind}.svg"));
    assert_eq!(names, expected.map(std::ffi::OsString::from).collect::<Vec<_>>());
}

#[test]
fn a_large_study_is_summarised_and_says_so() {
    let lab = study(5000);
    stage(&lab, "run");
    let page = lab.read("out/report.html");
    assert_has(&page, "100 of the 5000 samples are drawn");
    assert!(page.len() < 100_000, "{}", page.len());
    let close = &lab.json("out/regions.json")["excerpts"][0];
    // The counts are of all samples: 8 and 9 are refuted, and 10 is unknown.
    assert_eq!(close["verdicts"], serde_json::json!([4997, 2, 1, 0, 0]));
    assert_eq!([&close["cases"][0]["truth"], &close["cases"][99]["truth"]], [8.0, 5007.0]);
}

/// As many contracts and leaderboards as the registry has, with texts as long as its longest.
#[test]
fn the_page_of_a_whole_registry_with_six_methods_stays_under_5_mb() {
    let lab = Lab::new();
    let (mut claims, mut study) = (String::new(), "contracts = ['all.claim']\n".to_owned());
    let words = "word ".repeat(50);
    for object in 0..52 {
        let name = format!("family_number_{object}");
        claims += &format!(
            "schema {name} {{\n field h stored \"h{object}[sample]\"\n accuracy relative_l2\n}}\n"
        );
        for claim in ["regional_mean", "peak_value"] {
            claims += &format!(
                "claim {claim} {{\n \"{words}\"\n object {name}\n assume \"{words}\"\n \
                 coordinate h\n focal [2.5, 3.5]\n evidence conformal(95%)\n}}\n"
            );
        }
        study += &format!(
            "[[object]]\nname = '{name}'\nreference = '0.h5'\n\
             split = {{ calibration = 100, evaluation = 100 }}\n"
        );
        if object < 19 {
            study += &format!("[[leaderboard]]\nname = '{name}'\nobjects = ['{name}']\n");
        }
        for method in 0..=6 {
            let value = |at: usize| {
                let error = 0.05 * (method as f64) * ((at * (method + 7)) as f64).sin();
                3.0 + (at as f64).sin() + error
            };
            lab.dataset(
                &format!("{method}.h5"),
                &format!("h{object}"),
                &Array1::from_shape_fn(200, value),
            );
        }
    }
    for method in 1..=6 {
        study += &format!("[[method]]\nname = 'method-name-{method}'\nartifacts = '{method}.h5'\n");
    }
    lab.write("all.claim", claims).write("study.toml", study + "[bootstrap]\ndraws = 20\n").run();
    let page = lab.read("out/report.html");
    assert_eq!(page.matches("samples, by estimate").count(), 104 * 6);
    // The controls and the analyses add less than the half megabyte that is left.
    assert!(page.len() < 4_500_000, "{}", page.len());
}

#[test]
fn each_stage_has_a_page_with_what_is_known_by_then() {
    let lab = study(8);
    assert_has(&claimc(&lab, "report out", 1).stderr, "holds no result of `claimc run`");
    assert!(!lab.path("out").exists());
    stage(&lab, "controls");
    assert_has(&report(&lab), "no method has been judged");
    stage(&lab, "calibrate");
    assert_has(&report(&lab), "the radii are sealed");
    stage(&lab, "verdict");
    let page = report(&lab);
    assert_has(&page, "have not been held against the truth");
    assert_has(&page, "close</td><td>5</td><td>2</td><td>1</td><td>0</td><td>0</td></tr>");
    assert!(!page.contains(">truth<"));
    stage(&lab, "audit");
    let page = lab.read("out/report.html");
    assert_has(&page, ">truth<");
    assert_has(&page, "In runs&#x2f;odd.h5:");
}

fn stored(name: &str) -> Lab {
    let lab = Lab::new();
    let folder = format!("{}/tests/fixtures/format-1/{name}", env!("CARGO_MANIFEST_DIR"));
    for file in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), lab.path("out/x").with_file_name(file.file_name())).unwrap();
    }
    lab
}

#[test]
fn a_sealed_folder_of_format_1_gets_a_page() {
    let page = report(&stored("sealed"));
    assert_has(&page, "<h3>deep on pond</h3>");
    assert_has(&page, "The regions of far off, seed 2");
}

#[test]
fn a_published_folder_of_format_1_verifies_and_keeps_every_section() {
    let lab = stored("published");
    assert_has(&claimc(&lab, "verify out", 0).stdout, "ok: 15 files as written");
    let figures = |page: &str| page.matches("<figure").count();
    let (earlier, page) = (lab.read("out/report.html"), report(&lab));
    assert!(figures(&page) >= figures(&earlier) && figures(&earlier) > 5);
    for words in ["f47115e30d5ac325", "0.426", "Move the error", "boundary", "clearance", "oracle"]
    {
        assert_has(&page, words);
    }
}

#[test]
fn drawings_are_verified_and_go_when_the_results_change() {
    let lab = study(8);
    stage(&lab, "run");
    report(&lab);
    stage(&lab, "run");
    let figure = lab.read("out/figures/01-rankings.svg");
    lab.write("out/figures/01-rankings.svg", "other");
    assert_has(&claimc(&lab, "verify out", 1).stderr, "01-rankings.svg has been altered");
    lab.write("out/figures/01-rankings.svg", figure).write("out/figures/mine.svg", "mine");

    let board = lab.read("out/leaderboard.json");
    lab.write("out/leaderboard.json", board.replace("0.625", "0.9"));
    assert_has(&claimc(&lab, "report out", 1).stderr, "leaderboard.json has been altered");

    depths(&lab, "s/close.h5", 15, |h| h + 0.5);
    assert_has(&stage(&lab, "calibrate").stderr, "the figures");
    assert!(!lab.path("out/report.html").exists() && !lab.path("out/leaderboards.md").exists());
    assert_eq!(lab.path("out/figures").read_dir().unwrap().count(), 1);
    assert_has(&claimc(&lab, "verify out", 0).stderr, "no stage wrote figures/mine.svg");
}

#[cfg(unix)]
#[test]
fn figures_are_never_written_outside_the_folder() {
    let lab = study(8);
    stage(&lab, "run");
    std::os::unix::fs::symlink(lab.path("s"), lab.path("out/figures")).unwrap();
    assert_has(&claimc(&lab, "report out", 1).stderr, "a folder is needed");
    assert!(!lab.path("s/01-rankings.svg").exists());

    let manifest = lab.read("out/manifest.json");
    lab.write("out/manifest.json", manifest.replace("report.html", "figures/../../s/truth.h5"));
    assert_has(&claimc(&lab, "report out", 1).stderr, "manifest.json cannot be used");
}
