//! A model provider on loopback. It speaks all four wires, chosen by the request's path.

mod reply;
mod wires;

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

pub use reply::Reply;
use reply::Then;
pub use wires::Wire;

pub const KEY: &str = "open-sesame-for-the-mock";

#[derive(Debug, Clone)]
pub struct Request {
    /// `reviewer:NAME`, `coordinator` or `triage`. Empty if a coding agent sent it.
    pub role: String,
    /// All the text, in order.
    pub prompt: String,
    /// How many assistant turns it holds.
    pub turn: usize,
    pub body: Value,
    pub path: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub wire: Wire,
    pub arrived: Instant,
}

impl Request {
    pub fn receipt(&self) -> Option<&str> {
        self.prompt.lines().find_map(|line| line.strip_prefix("Receipt: "))
    }

    /// The text of each of the coordinator's candidates, in the order of their ids.
    pub fn candidates(&self) -> Vec<&str> {
        let section = self.prompt.split("<candidates-").nth(1).unwrap_or_default();
        section.split("</candidates-").next().unwrap_or_default().split("\n# ").skip(1).collect()
    }
}

pub struct Provider {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    requests: Vec<Request>,
    /// What the server says of itself, by path.
    pages: BTreeMap<String, Value>,
    inquiries: Vec<String>,
    refusals_left: usize,
    in_flight: usize,
    most_in_flight: usize,
    stopped: bool,
}

impl Provider {
    pub fn start(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let provider = Self { address: listener.local_addr().unwrap(), state: Arc::default() };
        let (state, answer) = (provider.state.clone(), Arc::new(answer));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                if state.lock().unwrap().stopped {
                    return;
                }
                let (state, answer) = (state.clone(), answer.clone());
                // An error here is the client hanging up, which it may.
                thread::spawn(move || serve(stream, &state, &*answer).ok());
            }
        });
        provider
    }

    /// It answers with `page` when it is asked about itself at `path`.
    pub fn showing(self, path: &str, page: Value) -> Self {
        self.state.lock().unwrap().pages.insert(path.to_owned(), page);
        self
    }

    /// Like llama.cpp while it loads its model, it refuses this many requests of any kind.
    pub fn loading(self, refusals: usize) -> Self {
        self.state.lock().unwrap().refusals_left = refusals;
        self
    }

    /// The paths at which it was asked about itself. These are not among its `requests`.
    pub fn inquiries(&self) -> Vec<String> {
        self.state.lock().unwrap().inquiries.clone()
    }

    pub fn url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    /// The variables that make it the model, on this wire and with [`KEY`].
    pub fn speaking(&self, wire: Wire) -> [(&'static str, String); 3] {
        let (provider, key_variable) = wire.provider();
        [
            ("SWARM_REVIEW_PROVIDER", provider.to_owned()),
            ("SWARM_REVIEW_BASE_URL", self.url()),
            (key_variable, KEY.to_owned()),
        ]
    }

    /// In order of arrival.
    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().unwrap().requests.clone()
    }

    pub fn most_in_flight(&self) -> usize {
        self.state.lock().unwrap().most_in_flight
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        self.state.lock().unwrap().stopped = true;
        // Wakes the listener.
        let _ = TcpStream::connect(self.address);
    }
}

struct InFlight<'a>(&'a Mutex<State>);

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        self.0.lock().unwrap().in_flight -= 1;
    }
}

fn serve(
    mut stream: TcpStream,
    state: &Mutex<State>,
    answer: &dyn Fn(&Request) -> Reply,
) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let request = read_request(&stream)?;
    if let left @ 1.. = &mut state.lock().unwrap().refusals_left {
        *left -= 1;
        let body = r#"{"error":{"message":"Loading model","type":"unavailable_error","code":503}}"#;
        return write!(stream, "HTTP/1.1 503 Status\r\nConnection: close\r\n\r\n{body}");
    }
    if request.role.is_empty() && request.prompt.is_empty() {
        let mut locked = state.lock().unwrap();
        locked.inquiries.push(request.path.clone());
        let page = locked.pages.get(&request.path);
        let (status, page) = page.map_or((404, &Value::Null), |page| (200, page));
        return write!(stream, "HTTP/1.1 {status} Status\r\nConnection: close\r\n\r\n{page}");
    }
    let in_flight = {
        let mut locked = state.lock().unwrap();
        locked.requests.push(request.clone());
        locked.in_flight += 1;
        locked.most_in_flight = locked.most_in_flight.max(locked.in_flight);
        InFlight(state)
    };
    let script = answer(&request).script(&request);
    thread::sleep(script.delay);
    stream.write_all(script.start.as_bytes())?;
    match script.then {
        Then::Finish(rest) => {
            // Before the last byte, after which the client may send its next request.
            drop(in_flight);
            stream.write_all(rest.as_bytes())
        }
        Then::Hang => stream.read(&mut [0]).map(drop),
        Then::Repeat(bytes) => loop {
            stream.write_all(bytes.as_bytes())?;
            thread::sleep(Duration::from_millis(2));
        },
    }
}

fn read_request(stream: &TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let path = head.first().and_then(|line| line.split(' ').nth(1));
    let path = path.ok_or(io::ErrorKind::UnexpectedEof)?.to_owned();
    let headers: BTreeMap<String, String> = (head.iter().skip(1))
        .filter_map(|line| line.split_once(':'))
        .map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()))
        .collect();
    let header = |name: &str| headers.get(name).cloned().unwrap_or_default();

    let mut body = vec![0; header("content-length").parse().unwrap_or(0)];
    reader.read_exact(&mut body)?;
    let body: Value = if body.is_empty() { Value::Null } else { serde_json::from_slice(&body)? };
    let wire = Wire::of(&path);
    let (prompt, turn) = wire.conversation(&body);
    Ok(Request {
        role: header("x-swarm-review-role"),
        prompt,
        turn,
        body,
        path,
        headers,
        wire,
        arrived: Instant::now(),
    })
}
