//! Asking a local server what it is, and how much it holds.

use serde_json::{Value, json};

use super::Endpoint;
use crate::llm::providers::ServerKind;
use crate::llm::wire::{items, text};

/// What a server says of itself and of the model. One that does not say is left unknown.
#[derive(Default)]
pub(in crate::llm) struct Server {
    pub kind: Option<ServerKind>,
    /// The most tokens that a request and its reply can have.
    pub context: Option<u64>,
    /// The context that Ollama has loaded the model with, or that its Modelfile asks for.
    pub window: Option<u64>,
    /// How many requests it works on at once.
    pub slots: Option<usize>,
    pub thinks: Option<bool>,
}

impl Server {
    /// `named` is what the user says that it is.
    pub(super) async fn at(endpoint: &Endpoint, named: Option<ServerKind>, model: &str) -> Self {
        let ask = async {
            let kind = match named {
                Some(kind) => kind,
                None => recognise(&endpoint.get("/v1/models").await?),
            };
            let server = match kind {
                ServerKind::LlamaCpp => llama_cpp(endpoint, model).await,
                ServerKind::LmStudio => lm_studio(endpoint, model).await,
                ServerKind::Ollama => ollama(endpoint, model).await,
                ServerKind::Vllm => vllm(endpoint, model).await,
            };
            Some(Self { kind: Some(kind), ..server? })
        };
        ask.await.unwrap_or_default()
    }
}

/// Ollama's list has no mark of its own, so it is the last guess, which `ollama` checks.
fn recognise(models: &Value) -> ServerKind {
    let first = &models["data"][0];
    match text(&first["owned_by"]) {
        "llamacpp" => ServerKind::LlamaCpp,
        "organization_owner" => ServerKind::LmStudio,
        _ if first["max_model_len"].is_u64() => ServerKind::Vllm,
        _ => ServerKind::Ollama,
    }
}

async fn llama_cpp(endpoint: &Endpoint, model: &str) -> Option<Server> {
    // A server with several models needs the name, and one with a single model ignores it.
    let mut url = endpoint.beside_api("/props");
    url.query_pairs_mut().append_pair("model", model);
    let props = endpoint.inquire(url, None).await?;
    let thinks = |template: &str| ["think", "reasoning"].iter().any(|it| template.contains(it));
    Some(Server {
        // This is one slot's share.
        context: size(&props["default_generation_settings"]["n_ctx"]),
        slots: size(&props["total_slots"]).map(|slots| slots as usize),
        thinks: props["chat_template"].as_str().map(|it| thinks(&it.to_lowercase())),
        ..Server::default()
    })
}

async fn vllm(endpoint: &Endpoint, model: &str) -> Option<Server> {
    let models = endpoint.get("/v1/models").await?;
    let card = |id: &str| items(&models["data"]).iter().find(|card| card["id"] == id);
    let own = card(model)?;
    // An adapter has the size of the model beneath it.
    let sized = card(text(&own["parent"])).unwrap_or(own);
    Some(Server { context: size(&sized["max_model_len"]), ..Server::default() })
}

/// The size is chosen when the model is loaded, so one that is not loaded yet has none.
async fn lm_studio(endpoint: &Endpoint, model: &str) -> Option<Server> {
    let models = endpoint.get("/api/v1/models").await?;
    let loaded = items(&models["models"]).iter().flat_map(|listed| {
        let instances = items(&listed["loaded_instances"]).iter();
        instances.filter(|instance| instance["id"] == model || listed["key"] == model)
    });
    let config = loaded.map(|it| &it["config"]).min_by_key(|it| size(&it["context_length"]))?;
    Some(Server {
        context: size(&config["context_length"]),
        slots: size(&config["parallel"]).map(|slots| slots as usize),
        ..Server::default()
    })
}

async fn ollama(endpoint: &Endpoint, model: &str) -> Option<Server> {
    endpoint.get("/api/version").await?["version"].as_str()?;
    let shown = endpoint.inquire(endpoint.beside_api("/api/show"), Some(json!({"model": model})));
    let (shown, running) = tokio::join!(shown, endpoint.get("/api/ps"));
    let (shown, running) = (shown.unwrap_or_default(), running.unwrap_or_default());

    let is_ours = |it: &&Value| it["name"] == model || it["name"] == format!("{model}:latest");
    let loaded = items(&running["models"]).iter().find(is_ours);
    let mut parameters = text(&shown["parameters"]).lines();
    let in_modelfile = parameters.find_map(|it| it.strip_prefix("num_ctx")?.trim().parse().ok());
    let info = &shown["model_info"];
    Some(Server {
        context: size(&info[format!("{}.context_length", text(&info["general.architecture"]))]),
        window: loaded.and_then(|it| size(&it["context_length"])).max(in_modelfile),
        // It does not say, and this is its default.
        slots: Some(1),
        thinks: shown["capabilities"].as_array().map(|all| all.iter().any(|it| it == "thinking")),
        ..Server::default()
    })
}

fn size(value: &Value) -> Option<u64> {
    value.as_u64().filter(|&size| size > 0)
}
