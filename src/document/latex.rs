//! Spells any character in ASCII that pdfLaTeX sets with its default fonts and no package.

/// Each character is followed by what stands for it in maths mode.
const MATHS: &str = r"α\alpha β\beta γ\gamma δ\delta ε\varepsilon ϵ\epsilon ζ\zeta η\eta θ\theta
    ϑ\vartheta ι\iota κ\kappa λ\lambda μ\mu µ\mu ν\nu ξ\xi οo π\pi ϖ\varpi ρ\rho ϱ\varrho σ\sigma
    ς\varsigma τ\tau υ\upsilon φ\varphi ϕ\phi χ\chi ψ\psi ω\omega
    Γ\Gamma Δ\Delta ∆\Delta Θ\Theta Λ\Lambda Ξ\Xi Π\Pi Σ\Sigma Υ\Upsilon Φ\Phi Ψ\Psi Ω\Omega
    Η\mathrm{H} Ρ\mathrm{P} Χ\mathrm{X}
    << >> || −- ±\pm ×\times ·\cdot ÷\div ≤\leq ≥\geq ≠\neq ≈\approx ∼\sim ∈\in ∞\infty ∂\partial
    ∇\nabla √\surd ℓ\ell →\rightarrow ←\leftarrow †\dagger ‡\ddagger °^\circ ′'
    ⁰^0 ¹^1 ²^2 ³^3 ⁴^4 ⁵^5 ⁶^6 ⁷^7 ⁸^8 ⁹^9 ⁺^+ ⁻^- ₀_0 ₁_1 ₂_2 ₃_3 ₄_4 ₅_5 ₆_6 ₇_7 ₈_8 ₉_9";

/// The same for text.
const TEXT: &str = r"\\textbackslash{} ~\textasciitilde{} ^\textasciicircum{} –{--} —{---} ß\ss{}
    æ\ae{} Æ\AE{} œ\oe{} Œ\OE{} ø\o{} Ø\O{} ł\l{} Ł\L{} ı\i{}";

/// Each accent's command, and the small letters that have it.
const ACCENTS: [(char, &str); 12] = [
    ('\'', "áćéíĺńóŕśúýź"),
    ('`', "àèìòù"),
    ('^', "âêîôûŵŷ"),
    ('"', "äëïöüÿ"),
    ('~', "ãñõ"),
    ('=', "āēīōū"),
    ('.', "ėż"),
    ('c', "çşţ"),
    ('H', "őű"),
    ('r', "åů"),
    ('u', "ăğ"),
    ('v', "čěňřšž"),
];

pub(super) fn spell(c: char) -> String {
    let find =
        |table: &'static str| table.split_whitespace().find_map(|entry| entry.strip_prefix(c));
    if let Some(maths) = find(MATHS) {
        return format!("${maths}$");
    }
    if let Some(text) = find(TEXT) {
        return text.to_owned();
    }
    match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
        // At the start of a row, these would be read as options of the line break before it.
        '[' | '*' => format!("{{{c}}}"),
        ' '..='~' => c.to_string(),
        _ if c.is_whitespace() => " ".to_owned(),
        _ => in_latin_letters(c),
    }
}

/// Other scripts would need their own fonts, so they are transliterated.
fn in_latin_letters(c: char) -> String {
    let Some(latin) = deunicode::deunicode_char(c) else {
        return format!("U+{:04X}", u32::from(c));
    };
    let latin: String = latin.chars().filter(|c| (' '..='~').contains(c)).map(spell).collect();
    let has_it =
        |(_, letters): &&(char, &str)| c.to_lowercase().all(|small| letters.contains(small));
    match ACCENTS.iter().find(has_it) {
        Some((accent, _)) => format!("\\{accent}{{{latin}}}"),
        None => latin,
    }
}
