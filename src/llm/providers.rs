//! The table of providers.

use super::provider::Cache::{Automatic, Marked};
use super::provider::Kind::{Command, Custom, Gateway, Local, Maker};
use super::provider::{Provider, Thinking, anthropic, chat, gemini, responses};
use crate::error::{Error, Result};
use crate::settings::Environment;

pub(super) const OPENAI_COMPATIBLE: &str = "openai-compatible";

/// The key of a server that has no variable of its own.
const OWN_KEY: &[&str] = &["SWARM_REVIEW_API_KEY"];

/// No provider's keys, but kept from models like them.
const FORGE_SECRETS: [&str; 3] = ["GITHUB_TOKEN", "GH_TOKEN", "SWARM_REVIEW_STATE_KEY"];

#[rustfmt::skip]
pub static PROVIDERS: &[Provider] = &[
    Provider::new(Maker, "anthropic", &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"], anthropic("https://api.anthropic.com"))
        .model("claude-sonnet-5-6").cache(Marked(1024)),
    Provider::new(Maker, "deepseek", &["DEEPSEEK_API_KEY"], chat("https://api.deepseek.com"))
        .model("deepseek-flash").thinking(Thinking::TypeAndEffort).schemaless(),
    Provider::new(Maker, "google", &["GEMINI_API_KEY"], gemini("https://generativelanguage.googleapis.com/v1beta"))
        .model("gemini-4-neon").cache(Automatic(4096)),
    Provider::new(Maker, "openai", &["OPENAI_API_KEY"], responses("https://api.openai.com/v1"))
        .model("gpt-6.2-sol").cache(Marked(1024)),
    Provider::new(Gateway, "openrouter", &["OPENROUTER_API_KEY"], chat("https://openrouter.ai/api/v1"))
        .model("deepseek/deepseek-v4.1-flash").thinking(Thinking::NestedEffort),

    Provider::new(Local, "llama.cpp", OWN_KEY, chat("http://localhost:8080/v1"))
        .model("default").thinking(Thinking::TemplateFlag).cache(Automatic(256)),
    Provider::new(Local, "lmstudio", OWN_KEY, chat("http://localhost:1234/v1")).cuts_prompts(),
    Provider::new(Local, "ollama", OWN_KEY, chat("http://localhost:11434/v1")).cuts_prompts(),
    Provider::new(Local, "vllm", OWN_KEY, chat("http://localhost:8000/v1"))
        .thinking(Thinking::TemplateFlag).cache(Automatic(256)),
    Provider::new(Custom, OPENAI_COMPATIBLE, OWN_KEY, chat("")).cache(Automatic(1024)),
    Provider::new(Command, "command", &[], chat("")).model("default"),

    Provider::new(Maker, "amazon-bedrock", &["AWS_BEARER_TOKEN_BEDROCK"], chat("https://bedrock-runtime.{AWS_REGION}.amazonaws.com/openai/v1"))
        .routes(&[
            ("anthropic.", anthropic("https://bedrock-mantle.{AWS_REGION}.api.aws/anthropic")),
            ("eu.anthropic.", anthropic("https://bedrock-runtime.{AWS_REGION}.amazonaws.com/anthropic")),
            ("global.anthropic.", anthropic("https://bedrock-runtime.{AWS_REGION}.amazonaws.com/anthropic")),
            ("us.anthropic.", anthropic("https://bedrock-runtime.{AWS_REGION}.amazonaws.com/anthropic")),
        ])
        .key_header("authorization", "Bearer ").only_if_named(),
    Provider::new(Maker, "ant-ling", &["ANT_LING_API_KEY"], chat("https://api.ant-ling.com/v1")),
    Provider::new(Maker, "azure", &["AZURE_OPENAI_API_KEY"], responses("https://{AZURE_OPENAI_RESOURCE_NAME}.openai.azure.com/openai/v1"))
        .url_variable("AZURE_OPENAI_BASE_URL").key_header("api-key", "").cache(Marked(1024)),
    Provider::new(Gateway, "baseten", &["BASETEN_API_KEY"], chat("https://inference.baseten.co/v1")),
    Provider::new(Maker, "cerebras", &["CEREBRAS_API_KEY"], chat("https://api.cerebras.ai/v1")),
    Provider::new(Gateway, "cloudflare-ai-gateway", &["CLOUDFLARE_API_KEY"], chat("https://gateway.ai.cloudflare.com/v1/{CLOUDFLARE_ACCOUNT_ID}/{CLOUDFLARE_GATEWAY_ID}/compat"))
        .key_header("cf-aig-authorization", "Bearer ").only_if_named(),
    Provider::new(Gateway, "cloudflare-workers-ai", &["CLOUDFLARE_API_KEY"], chat("https://api.cloudflare.com/client/v4/accounts/{CLOUDFLARE_ACCOUNT_ID}/ai/v1"))
        .only_if_named(),
    Provider::new(Gateway, "fireworks", &["FIREWORKS_API_KEY"], chat("https://api.fireworks.ai/inference/v1")),
    Provider::new(Maker, "github-copilot", &["COPILOT_GITHUB_TOKEN"], chat("https://api.individual.githubcopilot.com"))
        .routes(&[
            ("claude", anthropic("https://api.individual.githubcopilot.com")),
            ("gpt", responses("https://api.individual.githubcopilot.com")),
        ])
        .key_header("authorization", "Bearer ").only_if_named(),
    Provider::new(Maker, "google-vertex", &["GOOGLE_CLOUD_API_KEY"], gemini("https://aiplatform.googleapis.com/v1/publishers/google"))
        .model("gemini-4-neon").cache(Automatic(4096)).only_if_named(),
    Provider::new(Gateway, "groq", &["GROQ_API_KEY"], chat("https://api.groq.com/openai/v1"))
        .model("openai/gpt-oss-120b"),
    Provider::new(Gateway, "huggingface", &["HF_TOKEN"], chat("https://router.huggingface.co/v1"))
        .only_if_named(),
    Provider::new(Maker, "kimi-coding", &["KIMI_API_KEY"], chat("https://api.kimi.com/coding/v1"))
        .thinking(Thinking::Type),
    Provider::new(Maker, "meta", &["META_API_KEY"], responses("https://api.meta.ai/v1")),
    Provider::new(Maker, "minimax", &["MINIMAX_API_KEY"], anthropic("https://api.minimax.io/anthropic")),
    Provider::new(Maker, "minimax-cn", &["MINIMAX_CN_API_KEY"], anthropic("https://api.minimaxi.com/anthropic")),
    Provider::new(Maker, "mistral", &["MISTRAL_API_KEY"], chat("https://api.mistral.ai/v1"))
        .model("mistral-large-4"),
    Provider::new(Maker, "moonshotai", &["MOONSHOT_API_KEY"], chat("https://api.moonshot.ai/v1"))
        .model("kimi-k2.7-code").thinking(Thinking::Type),
    Provider::new(Maker, "moonshotai-cn", &["MOONSHOT_API_KEY"], chat("https://api.moonshot.cn/v1"))
        .model("kimi-k2.7-code").thinking(Thinking::Type).only_if_named(),
    Provider::new(Gateway, "nvidia", &["NVIDIA_API_KEY"], chat("https://integrate.api.nvidia.com/v1")),
    Provider::new(Maker, "opencode", &["OPENCODE_API_KEY"], chat("https://opencode.ai/inference/openai/v1"))
        .routes(&[
            ("claude", anthropic("https://opencode.ai/inference/anthropic")),
            ("gemini", gemini("https://opencode.ai/inference/google/v1beta")),
            ("gpt", responses("https://opencode.ai/inference/openai/v1")),
        ])
        .session_header("x-opencode-session"),
    Provider::new(Maker, "opencode-go", &["OPENCODE_API_KEY"], chat("https://opencode.ai/inference/go/openai/v1"))
        .routes(&[
            ("claude", anthropic("https://opencode.ai/inference/go/anthropic")),
            ("gemini", gemini("https://opencode.ai/inference/go/google/v1beta")),
            ("gpt", responses("https://opencode.ai/inference/go/openai/v1")),
        ])
        .session_header("x-opencode-session").only_if_named(),
    Provider::new(Maker, "qwen-token-plan", &["QWEN_TOKEN_PLAN_TEAM_API_KEY", "QWEN_TOKEN_PLAN_API_KEY"], chat("https://token-plan.maas.qwencloudapi.com/compatible-mode/v1"))
        .thinking(Thinking::Flag),
    Provider::new(Maker, "qwen-token-plan-cn", &["QWEN_TOKEN_PLAN_TEAM_CN_API_KEY", "QWEN_TOKEN_PLAN_CN_API_KEY"], chat("https://token-plan.maas.qianwenaiapi.com/compatible-mode/v1"))
        .thinking(Thinking::Flag),
    Provider::new(Maker, "qwen-token-plan-individual", &["QWEN_TOKEN_PLAN_INDIVIDUAL_API_KEY", "QWEN_TOKEN_PLAN_API_KEY"], chat("https://token-plan.maas.qwencloudapi.com/compatible-mode/v1"))
        .thinking(Thinking::Flag),
    Provider::new(Maker, "qwen-token-plan-individual-cn", &["QWEN_TOKEN_PLAN_INDIVIDUAL_CN_API_KEY", "QWEN_TOKEN_PLAN_CN_API_KEY"], chat("https://token-plan.maas.qianwenaiapi.com/compatible-mode/v1"))
        .thinking(Thinking::Flag),
    Provider::new(Gateway, "together", &["TOGETHER_API_KEY"], chat("https://api.together.ai/v1"))
        .thinking(Thinking::Enabled),
    Provider::new(Gateway, "vercel-ai-gateway", &["AI_GATEWAY_API_KEY"], anthropic("https://ai-gateway.vercel.sh")),
    Provider::new(Maker, "xai", &["XAI_API_KEY"], responses("https://api.x.ai/v1"))
        .model("grok-4.7"),
    Provider::new(Maker, "xiaomi", &["XIAOMI_API_KEY"], chat("https://api.xiaomimimo.com/v1"))
        .thinking(Thinking::Type),
    Provider::new(Maker, "xiaomi-token-plan-ams", &["XIAOMI_TOKEN_PLAN_AMS_API_KEY"], chat("https://token-plan-ams.xiaomimimo.com/v1"))
        .thinking(Thinking::Type),
    Provider::new(Maker, "xiaomi-token-plan-cn", &["XIAOMI_TOKEN_PLAN_CN_API_KEY"], chat("https://token-plan-cn.xiaomimimo.com/v1"))
        .thinking(Thinking::Type),
    Provider::new(Maker, "xiaomi-token-plan-sgp", &["XIAOMI_TOKEN_PLAN_SGP_API_KEY"], chat("https://token-plan-sgp.xiaomimimo.com/v1"))
        .thinking(Thinking::Type),
    Provider::new(Maker, "zai", &["ZAI_API_KEY"], chat("https://api.z.ai/api/coding/paas/v4"))
        .model("glm-5.4").thinking(Thinking::Type).schemaless(),
    Provider::new(Maker, "zai-coding-cn", &["ZAI_CODING_CN_API_KEY"], chat("https://open.bigmodel.cn/api/coding/paas/v4"))
        .model("glm-5.4").thinking(Thinking::Type).schemaless(),
];

/// Providers that we cannot reach: the name, why, and the way round.
const OUT_OF_REACH: &[(&str, &str, &str)] = &[
    (
        "openai-codex",
        "needs an OAuth login",
        "Use your subscription through its own program, with `--provider command --command 'codex exec --skip-git-repo-check -'`, or a key with `--provider openai`.",
    ),
    (
        "google-ai-ultra",
        "needs an OAuth login",
        "Use your subscription through its own program, with `--provider command --command PROGRAM`, or a key with `--provider google`.",
    ),
    (
        "radius",
        "speaks a protocol of its own",
        "Use its own program, with `--provider command --command PROGRAM`.",
    ),
    (
        "typesafe",
        "serves only classifiers, which cannot write a review",
        "Choose another from `swarm-review providers`.",
    ),
];

/// `None` if no provider has this name, and an error if the one that has it is out of reach.
pub(super) fn find(name: &str) -> Result<Option<&'static Provider>> {
    if let Some((_, why, way_round)) = OUT_OF_REACH.iter().find(|(other, ..)| *other == name) {
        return Err(Error::new(format!("the provider `{name}` {why}"), *way_round));
    }
    let name = match name {
        // What the TypeScript swarm-review calls it.
        "azure-openai-responses" => "azure",
        other => other,
    };
    Ok(PROVIDERS.iter().find(|provider| provider.name == name))
}

pub(super) fn named(name: &str) -> Result<&'static Provider> {
    let names = PROVIDERS.iter().map(|provider| provider.name);
    find(name)?.ok_or_else(|| Error::unknown("provider", name, names))
}

pub(super) fn key_variables() -> impl Iterator<Item = &'static str> {
    PROVIDERS
        .iter()
        .flat_map(|provider| provider.key_variables.iter().copied())
        .chain(FORGE_SECRETS)
}

/// The values of every key and token that is set, for the masker.
pub fn keys(environment: &Environment) -> Vec<&str> {
    let mut keys: Vec<&str> =
        key_variables().filter_map(|variable| environment.get(variable)).collect();
    keys.sort_unstable();
    keys.dedup();
    keys
}

/// The keys that a command line passes on under other names, as in `OPENAI_API_KEY=$MY_KEY llm`.
pub fn keys_in_command<'a>(command: &str, environment: &'a Environment) -> Vec<&'a str> {
    let is_key = |name: &&str| {
        ["KEY", "TOKEN", "SECRET"].iter().any(|word| name.to_uppercase().contains(word))
    };
    let words = command.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(is_key).filter_map(|name| environment.get(name)).collect()
}
