//! A flag for each option that the matchers, the filter and the calibration declare.

use clap::{Arg, ArgMatches, Command};
use lumat::catalogue::{OptionInfo, OptionKind};
use lumat::{
    CalibrationOptions, DisparityBilateral, RectifierOptions, RemoveSpeckles, Result,
    StereoBmOptions, StereoSgmOptions,
};
use lumat_core::invalid;
use lumat_core::operation::{Options, parse_options};

/// The options of one operation, as flags.
pub(super) struct Family {
    heading: &'static str,
    /// What to type for these flags to have an effect.
    requirement: &'static str,
    options: &'static [OptionInfo],
    prefix: &'static str,
    check: fn(&str, &str) -> Result<()>,
}

pub(super) const SGM: Family = Family::of::<StereoSgmOptions>("Matching", "--matcher sgm", "");
pub(super) const BM: Family = Family::of::<StereoBmOptions>("Block matching", "--matcher bm", "");
/// For block matching. Semi-global matching has the same flags.
pub(super) const SPECKLES: Family =
    Family::of::<RemoveSpeckles>("Matching", "--matcher bm", "speckle-");
pub(super) const BILATERAL: Family =
    Family::of::<DisparityBilateral>("Bilateral filter", "--bilateral", "bilateral-");
pub(super) const CALIBRATION: Family =
    Family::of::<CalibrationOptions>("Calibration", "--calib", "calib-");
pub(super) const RECTIFIER: Family =
    Family::of::<RectifierOptions>("Calibration", "--calib", "rectify-");
const FAMILIES: [Family; 5] = [SGM, BM, BILATERAL, CALIBRATION, RECTIFIER];
/// The command has flags of its own for these.
const OWN_FLAGS: [&str; 2] = ["confidence", "fill"];

impl Family {
    const fn of<T: Options>(
        heading: &'static str,
        requirement: &'static str,
        prefix: &'static str,
    ) -> Self {
        let check = |name: &str, text: &str| T::default().set(name, text);
        Self { heading, requirement, options: T::INFO, prefix, check }
    }

    fn flags(&self) -> impl Iterator<Item = (String, &'static OptionInfo)> {
        let flag = |option: &OptionInfo| match (self.prefix, option.name) {
            // By itself, this would read as the size of a picture.
            ("", "size") => "block-size".into(),
            (prefix, name) => format!("{prefix}{}", name.replace('_', "-")),
        };
        let all = self.options.iter().map(move |option| (flag(option), option));
        all.filter(|(flag, _)| !OWN_FLAGS.contains(&flag.as_str()))
    }

    fn option(&self, flag: &str) -> Option<&'static OptionInfo> {
        self.flags().find(|(name, _)| name == flag).map(|(_, option)| option)
    }

    fn argument(&self, flag: String, option: &'static OptionInfo) -> Arg {
        let mut help = option.description().replace('\n', " ");
        help += &match (option.default_text(), BM.option(&flag).map(OptionInfo::default_text)) {
            (None, _) => String::new(),
            (Some(own), Some(Some(bm))) if bm != own => format!(" [default: {own}; bm: {bm}]"),
            (Some(own), None) if SPECKLES.option(&flag).is_some() => {
                format!(" [default: {own}; bm filters speckles only if a --speckle flag is given]")
            }
            (Some(own), None) if self.prefix.is_empty() => format!(" [sgm only; default: {own}]"),
            (Some(own), _) => format!(" [default: {own}]"),
        };
        let check = self.check;
        let argument = (Arg::new(&flag).long(flag).help(help).help_heading(self.heading))
            .allow_negative_numbers(true)
            .value_parser(move |text: &str| check(option.name, text).map(|()| text.to_owned()));
        match option.kind {
            OptionKind::Flag => {
                argument.value_name("true|false").num_args(0..=1).default_missing_value("true")
            }
            OptionKind::Choice(words) => argument.value_name(words.join("|")),
            _ => argument.value_name("N"),
        }
    }
}

/// The flags that were given, with their values.
pub(super) struct Flags(Vec<(String, String)>);

impl Flags {
    pub(super) fn has(&self, flag: &str) -> bool {
        self.0.iter().any(|(name, _)| name == flag)
    }

    /// Refuses a flag that none of the families in use has.
    pub(super) fn check_used_by(&self, used: &[Family]) -> Result<()> {
        for (flag, _) in &self.0 {
            let has_it = |family: &&Family| family.option(flag).is_some();
            if let (None, Some(owner)) = (used.iter().find(has_it), FAMILIES.iter().find(has_it)) {
                return Err(invalid!("--{flag} has no effect without {}", owner.requirement));
            }
        }
        Ok(())
    }

    /// The options of `family`, whose type is `T`.
    pub(super) fn options<T: Options>(&self, family: &Family) -> Result<T> {
        let settings =
            self.0.iter().filter_map(|(flag, text)| Some((family.option(flag)?.name, &**text)));
        parse_options(&settings.collect::<Vec<_>>())
    }
}

impl clap::Args for Flags {
    fn augment_args(mut command: Command) -> Command {
        for family in &FAMILIES {
            for (flag, option) in family.flags() {
                if command.get_arguments().all(|it| it.get_id() != &flag) {
                    command = command.arg(family.argument(flag, option));
                }
            }
        }
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let is_flag = |id: &&str| FAMILIES.iter().any(|family| family.option(id).is_some());
        let given = matches.ids().map(clap::Id::as_str).filter(is_flag);
        let with_value = |flag: &str| Some((flag.into(), matches.get_one::<String>(flag)?.clone()));
        Ok(Self(given.filter_map(with_value).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

/// Names this command's flag where the library's message says to set an option.
pub(super) fn naming_flags(error: lumat::Error, prefix: &str) -> lumat::Error {
    lumat::Error::new(
        error.kind(),
        error.to_string().replace("set `", &format!("set `--{prefix}-")),
    )
}
