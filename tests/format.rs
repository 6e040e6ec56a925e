//! `claimc fmt`.

use crate::support::Lab;

const UNTIDY: &str = r#"

# The tank.
schema   water{
time t=nodes( 0s,1 s,11 )   given 3 # ten steps
	axis x = cells(-2.5 m,2.5 m,32)periodic
    field h( t,x ):m   stored "h[sample,t,x]"


  accuracy nrmse
  lineage shallow {
     let depth=1m
  }
  lineage deep { let depth = 2 m  # the deep end
  }
}   # end of the schema
region basin=x in[0 m,1.25 m]and not x>1 m
claim   level   # the first claim
{
"A # in a string  is no comment."
object water
coordinate mean( h[ t=last,basin ]^2/- depth+2 m ^ 2/depth)
focal ( -inf ,   # open below
   # and closed above
      105cm ]
complements deep=[1.2 m,
   inf)
evidence conformal( 95 % )
assume "None."
}
"#;

const TIDY: &str = r#"# The tank.
schema water {
  time t = nodes(0 s, 1 s, 11) given 3  # ten steps
  axis x = cells(-2.5 m, 2.5 m, 32) periodic
  field h(t, x): m stored "h[sample,t,x]"

  accuracy nrmse
  lineage shallow { let depth = 1 m }
  lineage deep {
    let depth = 2 m  # the deep end
  }
}

# end of the schema
region basin = x in [0 m, 1.25 m] and not x > 1 m

claim level {
  # the first claim
  "A # in a string  is no comment."
  object      water
  coordinate  mean(h[t = last, basin]^2 / -depth + 2 m ^ 2 / depth)
  focal       (-inf,  # open below
                # and closed above
                105 cm]
  complements deep = [1.2 m, inf)
  evidence    conformal(95%)
  assume      "None."
}
"#;

#[test]
fn gives_one_layout_with_the_same_meaning() {
    let lab = Lab::new();
    lab.write("a.claim", UNTIDY);
    let plan = lab.claimc(&["plan", "a.claim"]);
    assert_eq!(plan.status, 0, "{}", plan.stderr);

    let output = lab.claimc(&["fmt", "a.claim"]);
    assert_eq!((output.status, output.stdout.as_str()), (0, "a.claim\n"));
    assert_eq!(lab.read("a.claim"), TIDY);
    assert_eq!(lab.claimc(&["plan", "a.claim"]).stdout, plan.stdout);
}

#[test]
fn leaves_its_own_output_alone() {
    let lab = Lab::new();
    let output = lab.write("a.claim", TIDY).claimc(&["fmt", "--check", "."]);
    assert_eq!((output.status, output.stdout.as_str()), (0, ""));
}

#[test]
fn check_names_the_file_and_changes_nothing() {
    let lab = Lab::new();
    let output = lab.write("a.claim", UNTIDY).claimc(&["fmt", "--check", "a.claim"]);
    assert_eq!((output.status, output.stdout.as_str()), (1, "a.claim\n"));
    assert_eq!(lab.read("a.claim"), UNTIDY);
}

#[test]
fn a_file_with_a_syntax_error_is_kept_and_the_others_are_formatted() {
    let lab = Lab::new();
    let broken = UNTIDY.replace("object water", "object water +");
    let output = lab.write("a.claim", &broken).write("b.claim", UNTIDY).claimc(&["fmt", "."]);
    assert_eq!(output.status, 1);
    assert!(output.stderr.contains("a.claim:"), "{}", output.stderr);
    assert_eq!((lab.read("a.claim"), lab.read("b.claim")), (broken, TIDY.to_owned()));
}
