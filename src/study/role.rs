//! What a sample is used for.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Fit,
    Validation,
    Calibration,
    Evaluation,
}

impl Role {
    pub const ALL: [Role; 4] = [Role::Fit, Role::Validation, Role::Calibration, Role::Evaluation];

    /// The roles whose predictions count.
    pub const JUDGED: [Role; 2] = [Role::Calibration, Role::Evaluation];

    pub fn is_judged(self) -> bool {
        Self::JUDGED.contains(&self)
    }

    pub fn name(self) -> &'static str {
        self.spellings()[0]
    }

    fn spellings(self) -> [&'static str; 2] {
        match self {
            Role::Fit => ["fit", "train"],
            Role::Validation => ["validation", "val"],
            Role::Calibration => ["calibration", "calib"],
            Role::Evaluation => ["evaluation", "test"],
        }
    }

    pub(super) fn named(text: &str) -> Option<Role> {
        Role::ALL.into_iter().find(|role| {
            role.spellings().iter().any(|spelling| spelling.eq_ignore_ascii_case(text))
        })
    }
}
