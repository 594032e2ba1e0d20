//! Derives a command's flags from a tool's parameters, so that the two always match.

use std::marker::PhantomData;

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches};
use serde_json::{Map, Value};

use super::error::CommandError;
use crate::api::arguments::{Arguments, BadArgument};
use crate::api::parameter::{ParamType, Parameter};

/// The parameters that a command offers as flags. Required parameters are skipped, because they are positional.
pub trait HasParameters {
    const PARAMETERS: &'static [&'static Parameter];
}

/// The flags that were given, as a tool's arguments.
pub struct Flags<O>(pub Arguments, PhantomData<O>);

impl<O: HasParameters> Flags<O> {
    fn optional() -> impl Iterator<Item = &'static Parameter> {
        O::PARAMETERS.iter().copied().filter(|parameter| !parameter.is_required())
    }

    /// Converts a tool's argument error to a usage error, with parameter names written as flags.
    pub fn usage(BadArgument(message): BadArgument) -> CommandError {
        let respell =
            |message: String, p: &Parameter| message.replace(&format!("`{}`", p.name), &format!("--{}", long(p)));
        CommandError::Usage(Self::optional().fold(message, respell))
    }
}

fn long(parameter: &Parameter) -> String {
    parameter.name.replace('_', "-")
}

/// Returns the flag that turns off a parameter that is true by default, such as `--no-links` for `include_links`.
fn negation(parameter: &Parameter) -> Option<String> {
    matches!(parameter.kind, ParamType::Bool(true))
        .then(|| format!("no-{}", long(parameter).trim_start_matches("include-")))
}

fn flags(parameter: &Parameter) -> impl Iterator<Item = Arg> {
    let flag = Arg::new(parameter.name).long(long(parameter)).help(parameter.description());
    let flag = match parameter.kind {
        ParamType::Bool(false) => {
            flag.action(ArgAction::Set).num_args(0).default_missing_value("true").help(parameter.about)
        }
        ParamType::Bool(true) => flag.value_name("BOOL"),
        ParamType::Number { .. } => flag.value_name("N"),
        ParamType::Choice(choices) => flag
            .value_name(parameter.name.to_uppercase())
            .value_parser(PossibleValuesParser::new(choices))
            .ignore_case(true),
        ParamType::OptionalList(_) => flag.value_name("TEXT").action(ArgAction::Append),
        _ => flag.value_name("TEXT"),
    };
    let negation = negation(parameter).map(|name| {
        let help = format!("The same as --{} false", long(parameter));
        Arg::new(&name).long(name).action(ArgAction::SetTrue).conflicts_with(parameter.name).help(help)
    });
    std::iter::once(flag).chain(negation)
}

impl<O: HasParameters> clap::Args for Flags<O> {
    fn augment_args(command: Command) -> Command {
        command.args(Self::optional().flat_map(flags))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<O: HasParameters> FromArgMatches for Flags<O> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let value = |parameter: &Parameter| {
            if negation(parameter).is_some_and(|name| matches.get_flag(&name)) {
                return Value::Bool(false);
            }
            match parameter.kind {
                ParamType::OptionalList(_) => {
                    matches.get_many::<String>(parameter.name).into_iter().flatten().cloned().collect()
                }
                _ => matches.get_one::<String>(parameter.name).cloned().into(),
            }
        };
        let given: Map<_, _> =
            Self::optional().map(|parameter| (parameter.name.to_owned(), value(parameter))).collect();
        Ok(Self(Arguments(given), PhantomData))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
