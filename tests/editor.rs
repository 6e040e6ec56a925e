//! The language server on damaged texts, and the editors' grammar. `python/tests/test_editor.py`
//! holds each answer against a real client.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io::BufReader;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex};

use lsp_server::Message;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use regex_lite::Regex;
use serde_json::{Value, json};

use crate::diagnostics::mutation::{STANDARDS, TOUR, for_damaged, in_time};
use crate::support::{Lab, must_raise};

const URI: &str = "untitled:one";

struct Server {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Server {
    fn start() -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_claimc"));
        let mut process =
            command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut server = Self { answers: BufReader::new(process.stdout.take().unwrap()), process };
        server.ask("initialize", json!({ "capabilities": {} }));
        server.send(json!({ "method": "initialized", "params": {} }));
        server
    }

    fn send(&mut self, message: Value) {
        let message: Message = serde_json::from_value(message).unwrap();
        message.write(self.process.stdin.as_mut().unwrap()).unwrap();
    }

    fn next(&mut self) -> Value {
        json!(Message::read(&mut self.answers).unwrap().expect("the server has stopped"))
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "id": 1, "method": method, "params": params }));
        let mut answer = self.next();
        assert!(answer["error"].is_null() && answer["id"] == 1, "{method} {params}: {answer}");
        answer["result"].take()
    }

    /// The codes of the text's errors, once every feature has been asked for at each position.
    fn try_all(&mut self, text: &str, positions: &[Value]) -> BTreeSet<String> {
        let file = json!({ "uri": URI, "languageId": "claim", "version": 1, "text": text });
        self.send(json!({ "method": "textDocument/didOpen", "params": { "textDocument": file } }));
        let faults = self.next()["params"]["diagnostics"].as_array().unwrap().clone();
        let at_fault = faults.first().map(|it| &it["range"]["start"]);
        for position in positions.iter().chain(at_fault) {
            let params = json!({
                "textDocument": { "uri": URI },
                "position": position,
                "range": { "start": position, "end": position },
                "context": { "diagnostics": [] },
                "options": { "tabSize": 2, "insertSpaces": true },
            });
            for feature in
                ["hover", "completion", "definition", "codeAction", "documentSymbol", "formatting"]
            {
                self.ask(&format!("textDocument/{feature}"), params.clone());
            }
        }
        let errors = faults.iter().filter(|it| it["severity"] == 1);
        errors.map(|it| it["code"].as_str().unwrap().to_owned()).collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn every_feature_answers_anywhere_in_a_damaged_text() {
    let (server, random) =
        (Arc::new(Mutex::new(Server::start())), RefCell::new(ChaCha8Rng::seed_from_u64(0)));
    let emoji =
        format!("# 🌊\n{STANDARDS}").replace("rod\n", "rod\n  \"🌊 é\"\n").replace('\n', "\r\n");
    for (sound, cases) in [(TOUR, 40), (&emoji, 300)] {
        for_damaged(sound, cases, |text| {
            let (mut random, lines) = (random.borrow_mut(), text.lines().count() + 2);
            let positions = [(); 3].map(|()| {
                json!({ "line": random.random_range(0..lines), "character": random.random_range(0..45) })
            });
            let faults = claimc::compile(&text).err().map_or(vec![], |it| it.records());
            let errors = faults.iter().filter(|it| json!(it.severity) == "error");
            let expected: BTreeSet<_> = errors.map(|it| it.code.to_owned()).collect();
            let server = server.clone();
            let found = in_time(move || server.lock().unwrap().try_all(&text, &positions));
            proptest::prop_assert_eq!(&found, &expected);
            Ok(!found.is_empty())
        });
    }
}

#[test]
fn without_an_editor_it_says_what_it_is_for() {
    let _codes = must_raise(&["no-editor"]);
    assert_eq!(Lab::new().claimc(&["lsp"]).status, 1);
}

#[test]
fn the_editors_grammar_has_the_keywords_of_the_parsers() {
    let pest = include_str!("../grammar/claim.pest");
    let grammar: Value =
        serde_json::from_str(include_str!("../editors/vscode/claim.tmLanguage.json")).unwrap();
    let all = |pattern: &str, text: &str| -> BTreeSet<String> {
        Regex::new(pattern).unwrap().captures_iter(text).map(|it| it[1].to_owned()).collect()
    };
    let listed = |rule: &str| {
        let pattern = grammar["repository"][rule]["match"].as_str().unwrap();
        all(r"[(|]([a-z_0-9]+)", pattern)
    };
    assert_eq!(listed("word"), all(r#"kw_\w+ += @\{ "(\w+)""#, pest));

    // The parser's grammar starts after a clause's keyword, so those come from the server.
    let (mut server, mut clauses) = (Server::start(), BTreeSet::new());
    server.try_all("\nschema a {\n\n}\nclaim b {\n\n}\n", &[]);
    for line in [0, 2, 5] {
        let at =
            json!({ "textDocument": { "uri": URI }, "position": { "line": line, "character": 0 } });
        let offered = server.ask("textDocument/completion", at);
        clauses.extend(all(r#""label":"(\w+)""#, &offered.to_string()));
    }
    assert_eq!(listed("clause"), clauses);
}
