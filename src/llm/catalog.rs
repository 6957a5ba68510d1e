//! Prices and sizes of well-known models, and the user's corrections to them.

use crate::error::{Error, Result};
use crate::report::Usage;
use crate::settings::{ModelFacts, ModelSettings};

/// Dollars per million tokens.
#[derive(Debug, Clone, Copy)]
pub(super) struct Price {
    input: f64,
    cache_read: f64,
    cache_write: f64,
    output: f64,
    surcharge: Option<Surcharge>,
}

/// The factors by which prices rise for a prompt of more than `above` tokens.
#[derive(Debug, Clone, Copy)]
struct Surcharge {
    above: u64,
    input: f64,
    output: f64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Facts {
    pub price: Option<Price>,
    pub context: Option<u64>,
    pub max_output: Option<u64>,
    /// Thinking cannot be switched off.
    pub always_thinks: bool,
}

const MILLION: u64 = 1_000_000;

/// List prices of December 2026: input, cache read, cache write, output. DeepSeek's are for peak hours.
#[rustfmt::skip]
const MODELS: &[(&str, Facts)] = &[
    ("anthropic/claude-haiku-5-5", facts([0.10, 0.01, 0.125, 0.50], MILLION, 128_000).above(100_000, 5.0, 5.0)),
    ("anthropic/claude-opus-5-6", facts([4.0, 0.20, 5.0, 20.0], MILLION, 128_000).always_thinks()),
    ("anthropic/claude-sonnet-5-6", facts([2.0, 0.10, 2.5, 10.0], MILLION, 128_000).always_thinks()),
    ("deepseek/deepseek-flash", facts([0.30, 0.006, 0.30, 1.20], MILLION, 384_000)),
    ("deepseek/deepseek-v4-flash", facts([0.30, 0.006, 0.30, 1.20], MILLION, 384_000)),
    ("deepseek/deepseek-v4-pro", facts([1.32, 0.044, 1.32, 3.96], MILLION, 384_000)),
    ("google/gemini-3.5-flash-lite", facts([0.30, 0.03, 0.30, 2.50], MILLION, 65_536).always_thinks()),
    ("google/gemini-4-neon", facts([3.0, 0.15, 3.0, 15.0], MILLION, 65_536).always_thinks()),
    ("groq/openai/gpt-oss-120b", facts([0.33, 0.17, 0.33, 0.71], 131_000, 65_000).always_thinks()),
    ("groq/openai/gpt-oss-20b", facts([0.17, 0.09, 0.17, 0.36], 131_000, 65_000).always_thinks()),
    ("mistral/mistral-5-flash", facts([0.21, 0.025, 0.21, 0.60], MILLION, 256_000)),
    ("mistral/mistral-large-4", facts([0.70, 0.07, 0.70, 2.10], MILLION, 256_000)),
    ("moonshotai/kimi-k2.7-code", facts([0.95, 0.19, 0.95, 4.0], 262_000, 0)),
    ("moonshotai/kimi-k3.1-pro", facts([2.0, 0.20, 2.0, 10.0], MILLION, 0)),
    ("openai/gpt-6-luna", facts([0.10, 0.01, 0.125, 0.50], 922_000, 128_000).above(272_000, 2.0, 1.5)),
    ("openai/gpt-6.2-sol", facts([2.0, 0.10, 2.5, 10.0], 922_000, 128_000).above(272_000, 2.0, 1.5).always_thinks()),
    ("openai/gpt-6.3-astra", facts([8.0, 0.40, 10.0, 40.0], 0, 128_000).above(272_000, 2.0, 1.5).always_thinks()),
    ("openrouter/deepseek/deepseek-v4.1-flash", facts([0.13, 0.002, 0.13, 0.59], 0, 0)),
    ("xai/grok-4.3", facts([1.25, 0.20, 1.25, 2.50], MILLION, 30_000).above(200_000, 2.0, 2.0)),
    ("xai/grok-4.7", facts([2.0, 0.50, 2.0, 6.0], 500_000, 500_000).above(200_000, 2.0, 2.0)),
    ("zai/glm-5.3-flash", facts([0.15, 0.03, 0.15, 0.50], MILLION, 131_000)),
    ("zai/glm-5.4", facts([1.40, 0.26, 1.40, 4.40], MILLION, 131_000)),
];

/// A size of 0 is unknown.
const fn facts(prices: [f64; 4], context: u64, max_output: u64) -> Facts {
    const fn known(size: u64) -> Option<u64> {
        if size == 0 { None } else { Some(size) }
    }
    let [input, cache_read, cache_write, output] = prices;
    Facts {
        price: Some(Price { input, cache_read, cache_write, output, surcharge: None }),
        context: known(context),
        max_output: known(max_output),
        always_thinks: false,
    }
}

impl Facts {
    const fn above(mut self, above: u64, input: f64, output: f64) -> Self {
        if let Some(price) = &mut self.price {
            price.surcharge = Some(Surcharge { above, input, output });
        }
        self
    }

    const fn always_thinks(mut self) -> Self {
        self.always_thinks = true;
        self
    }

    /// What the table says of a model, with the user's `[models]` over it.
    pub fn of(provider: &str, model: &str, settings: &ModelSettings) -> Result<Self> {
        let id = format!("{provider}/{model}");
        let listed = MODELS.iter().find(|(listed, _)| *listed == id);
        let listed = listed.map(|(_, facts)| *facts).unwrap_or_default();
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

pub(super) fn is_amount(dollars: f64) -> bool {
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
        total / MILLION as f64
    }
}
