//! Prices and sizes of well-known models, and the user's corrections to them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::error::{Error, Result};
use crate::report::Usage;
use crate::settings::{ModelFacts, ModelSettings};

static SPECS: LazyLock<BTreeMap<&str, ModelSpec>> = LazyLock::new(|| {
    toml::from_str(include_str!("specs.toml")).expect("a unit test reads this table")
});

/// Dollars per million tokens. `specs.toml` gives these fields in this order.
#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Price {
    input: f64,
    cache_read: f64,
    cache_write: f64,
    output: f64,
    #[serde(default)]
    surcharge: Option<Surcharge>,
}

/// The factors by which prices rise for a prompt of more than `above` tokens.
#[derive(Debug, Clone, Copy, Deserialize)]
struct Surcharge {
    above: u64,
    input: f64,
    output: f64,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ModelSpec {
    pub price: Option<Price>,
    pub context: Option<u64>,
    pub max_output: Option<u64>,
    /// Thinking cannot be switched off.
    pub always_thinks: bool,
}

impl ModelSpec {
    /// What the table says of a model, with the user's `[models]` over it.
    pub fn of(provider: &str, model: &str, settings: &ModelSettings) -> Result<Self> {
        let id = format!("{provider}/{model}");
        let listed = SPECS.get(id.as_str()).copied().unwrap_or_default();
        let Some(own) = settings.models.get(&id).or(settings.models.get(model)) else {
            return Ok(listed);
        };
        let prices = [own.input, own.cache_read, own.cache_write, own.output];
        if !prices.into_iter().flatten().all(is_amount)
            || [own.context, own.max_output].contains(&Some(0))
        {
            return Err(Error::new(
                format!("the settings give {id} an impossible price or size"),
                "Under [models], prices are dollars per million tokens, 0 or more, and sizes are tokens, 1 or more.",
            ));
        }
        Ok(Self {
            price: Price::corrected(listed.price, own),
            context: own.context.or(listed.context),
            max_output: own.max_output.or(listed.max_output),
            ..listed
        })
    }
}

pub fn is_amount(dollars: f64) -> bool {
    dollars.is_finite() && dollars >= 0.0
}

impl Price {
    fn corrected(listed: Option<Self>, own: &ModelFacts) -> Option<Self> {
        let input = own.input.or(listed.map(|price| price.input))?;
        // The table's other input prices belong to the table's input price.
        let rest = listed.filter(|_| own.input.is_none());
        let cache_read = own.cache_read.or(rest.map(|price| price.cache_read));
        let cache_write = own.cache_write.or(rest.map(|price| price.cache_write));
        Some(Self {
            input,
            cache_read: cache_read.unwrap_or(input),
            cache_write: cache_write.unwrap_or(input),
            output: own.output.or(listed.map(|price| price.output))?,
            surcharge: rest.and_then(|price| price.surcharge),
        })
    }

    pub fn cost(&self, usage: &Usage) -> f64 {
        let input = usage.input_tokens as f64 * self.input
            + usage.cache_read_tokens as f64 * self.cache_read
            + usage.cache_write_tokens as f64 * self.cache_write;
        let output = usage.output_tokens as f64 * self.output;
        let prompt = usage.prompt_tokens() / usage.requests.max(1);
        let total = match self.surcharge {
            Some(extra) if prompt > extra.above => input * extra.input + output * extra.output,
            _ => input + output,
        };
        total / 1e6
    }
}

#[test]
fn every_model_in_the_table_has_a_provider_and_a_price() {
    for (id, spec) in SPECS.iter() {
        super::Provider::named(id.split_once('/').expect(id).0).unwrap();
        assert!(
            spec.price.is_some() && ![spec.context, spec.max_output].contains(&Some(0)),
            "{id}"
        );
    }
}
