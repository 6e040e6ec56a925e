//! The same study, as other programs save it, gives the same verdicts.

use super::case::sound_lab;

#[test]
fn a_table_may_come_from_any_tool() {
    let lab = sound_lab();
    lab.run();
    let (table, expected) = (lab.read("samples.csv"), lab.read("out/verdicts.csv"));
    let with_ids = |spell: fn(&str) -> String| {
        let rows = table.lines().skip(1).map(|row| format!("{}{}\n", spell(&row[..1]), &row[1..]));
        format!("sample,role\n{}", rows.collect::<String>())
    };
    let utf16 = format!("\u{feff}{}", table.replace(',', "\t"));
    let spellings: [(&str, Vec<u8>); 7] = [
        (
            "a spreadsheet",
            format!("\u{feff}{};\r\n", table.replace(',', ";").replace('\n', "\r\n")).into(),
        ),
        ("Unicode text", utf16.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("a title", format!("Roles of the runs\n\n{}", table.to_uppercase()).into()),
        ("pandas' index", format!(",{}", with_ids(|id| format!("{id},{id}"))).into()),
        ("pandas' floats", with_ids(|id| format!("{id}.0")).into()),
        ("exponents", with_ids(|id| format!("{id}.000000e+00")).into()),
        (
            "a note of two lines",
            table
                .replacen("role", "role,note", 1)
                .replace("validation", "validation,\"a\nb\"")
                .into(),
        ),
    ];
    for (name, bytes) in spellings {
        lab.write("samples.csv", bytes).run();
        let verdicts = lab.read("out/verdicts.csv");
        assert_eq!(verdicts.replace(",note\n", "\n").replace(",\n", "\n"), expected, "{name}");
    }
}

#[test]
fn contracts_and_studies_may_come_from_windows() {
    let lab = sound_lab();
    lab.run();
    let expected = lab.read("out/verdicts.csv");
    for name in ["tank.claim", "claims.claim", "study.toml"] {
        lab.write(
            name,
            format!("\u{feff}{}", lab.read(name).replace('\n', " \r\n").replace("  ", "\t")),
        );
    }
    lab.run();
    assert_eq!(lab.read("out/verdicts.csv"), expected);
}

#[test]
fn a_continued_line_may_start_with_a_name_that_is_a_keyword() {
    let lab = sound_lab();
    lab.run();
    let expected = lab.read("out/verdicts.csv");
    let coordinate = "mean((\nweight * h)[t = last,\nmask and west or\nnot west])";
    let claim = lab.read("claims.claim").replace("mean(h[t = last])", coordinate);
    lab.write("claims.claim", claim + "let weight = 1\nregion mask = x > 0\n").run();
    assert_eq!(lab.read("out/verdicts.csv"), expected);
}
