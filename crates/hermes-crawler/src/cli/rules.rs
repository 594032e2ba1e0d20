//! The `rules` command. Servers read domain rules from the store, so a change takes effect without a restart.

use chrono::Utc;
use clap::builder::PossibleValuesParser;
use clap::value_parser;
use hermes_core::{Crawler, Tier, parse_host};
use hermes_store::Rule;

use super::error::CommandError;
use super::{sessions, terminal};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a rule for a domain and its subdomains, or replace it
    #[command(after_help = "Example:\n  hermes-crawler rules add shop.example --mode browser")]
    Add {
        /// The domain
        #[arg(value_parser = parse_host)]
        domain: String,
        /// The tier that mode auto starts from
        #[arg(long, default_value = "stealth", ignore_case = true)]
        #[arg(value_parser = PossibleValuesParser::new(["auto"].into_iter().chain(Tier::ALL.map(Tier::name))))]
        mode: String,
        /// A page with less visible text than this counts as short. Default 2048
        #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=i64::from(i32::MAX)))]
        min_content_bytes: Option<u32>,
        /// The statuses that cause escalation to a higher tier. Default 403,429,503
        #[arg(long, value_name = "CODES", value_delimiter = ',', num_args = 1.., value_parser = status_code)]
        escalate_status_codes: Option<Vec<u16>>,
        /// The session to crawl with when a call names none
        #[arg(long, value_name = "ID")]
        session_id: Option<String>,
        /// A note on where the rule came from
        #[arg(long, value_name = "TEXT", default_value = "manual")]
        source: String,
    },
    /// List the rules
    List,
    /// Show the rule that applies to a domain
    Get {
        /// The domain
        #[arg(value_parser = parse_host)]
        domain: String,
    },
    /// Remove a domain's rule
    Remove {
        /// The domain
        #[arg(value_parser = parse_host)]
        domain: String,
    },
}

fn status_code(text: &str) -> Result<u16, &'static str> {
    text.trim().parse().ok().filter(|code| (100..600).contains(code)).ok_or("an HTTP status is from 100 to 599")
}

pub async fn run(crawler: &Crawler, command: Command, caller: &str) -> Result<(), CommandError> {
    let store = crawler.store();
    let no_rule = |domain| {
        CommandError::Failed(format!("there is no rule for {domain}. `hermes-crawler rules list` shows them all"))
    };
    match command {
        Command::Add { domain, mode, min_content_bytes, escalate_status_codes, session_id, source } => {
            let rule = Rule {
                domain,
                preferred_mode: mode.to_ascii_lowercase(),
                min_content_bytes,
                escalate_status_codes,
                default_session_id: session_id.filter(|id| !id.is_empty()),
                source,
                updated_at: Utc::now(),
            };
            store.put_rule(&rule).await?;
            // A new rule overrides the tier that was learned from earlier crawls.
            store.forget_tier(&rule.domain).await?;
            // This is only a warning, because the session may belong to another caller.
            if let Some(id) = &rule.default_session_id
                && crawler.sessions(caller).await.is_ok_and(|own| own.iter().all(|session| session.session_id != *id))
            {
                terminal::note(format!("warning: {}", sessions::session_not_found(caller)));
            }
            print(vec![rule])
        }
        Command::List => print(store.rules().await?),
        Command::Get { domain } => print(vec![store.rule_for(&domain).await?.ok_or_else(|| no_rule(domain))?]),
        Command::Remove { domain } if store.remove_rule(&domain).await? => {
            terminal::note(format!("Removed the rule for {domain}."));
            Ok(())
        }
        Command::Remove { domain } => Err(no_rule(domain)),
    }
}

fn print(rules: Vec<Rule>) -> Result<(), CommandError> {
    let row = |rule: Rule| {
        let codes =
            rule.escalate_status_codes.map(|codes| codes.iter().map(u16::to_string).collect::<Vec<_>>().join(","));
        let [bytes, codes, session] = [rule.min_content_bytes.map(|n| n.to_string()), codes, rule.default_session_id]
            .map(|cell| cell.unwrap_or_else(|| "-".to_owned()));
        [rule.domain, rule.preferred_mode, bytes, codes, session, rule.source]
    };
    let headings = ["DOMAIN", "MODE", "MIN BYTES", "ESCALATE ON", "SESSION", "SOURCE"];
    Ok(terminal::print_table(headings, &rules.into_iter().map(row).collect::<Vec<_>>(), "There are no rules.")?)
}
