//! A queue and a store, with the commands set to use them and clients of the tests' own beside them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::process::Command;

use async_nats::jetstream::{self, stream::LastRawMessageErrorKind};
use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::{ObjectStore, ObjectStoreExt};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::servers::{ACCESS_KEY, Process, SECRET_KEY, Server, free_port};
use crate::support::{Run, Scratch};
use crate::until;

pub struct Site {
    pub nats: Server,
    pub variables: BTreeMap<&'static str, String>,
    pub scratch: Scratch,
    runtime: Runtime,
}

impl Site {
    /// A site whose store is the folder `store` in its scratch folder.
    pub fn new() -> Self {
        Self::with_nats("")
    }

    pub fn with_nats(config: &str) -> Self {
        Self::with_server(Server::nats(config))
    }

    pub fn with_server(nats: Server) -> Self {
        let scratch = Scratch::new();
        fs::create_dir(scratch.path("store")).unwrap();
        let variables = BTreeMap::from([
            ("NATS_URL", format!("nats://127.0.0.1:{}", nats.port)),
            ("GLOVEBOX_STORE", format!("file://{}", scratch.path("store").display())),
        ]);
        Self { nats, variables, scratch, runtime: Runtime::new().unwrap() }
    }

    /// Makes the bucket `media` of `server` the store.
    pub fn use_s3(&mut self, server: &Server) -> Bucket {
        let endpoint = format!("http://127.0.0.1:{}", server.port);
        self.variables.extend([
            ("GLOVEBOX_STORE", "s3://media".to_owned()),
            ("AWS_ENDPOINT_URL", endpoint.clone()),
            ("AWS_ACCESS_KEY_ID", ACCESS_KEY.to_owned()),
            ("AWS_SECRET_ACCESS_KEY", SECRET_KEY.to_owned()),
            // Even a test that loses its credentials stays on loopback.
            ("AWS_EC2_METADATA_DISABLED", "true".to_owned()),
            ("AWS_METADATA_ENDPOINT", endpoint.clone()),
        ]);
        #[allow(deprecated, reason = "it is the provider that the command has")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let builder = AmazonS3Builder::new().with_endpoint(endpoint).with_allow_http(true).with_bucket_name("media");
        let client = builder.with_access_key_id(ACCESS_KEY).with_secret_access_key(SECRET_KEY).build().unwrap();
        Bucket { client, runtime: Runtime::new().unwrap() }
    }

    /// The command, with arguments that have no spaces in them.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.scratch.command(&arguments.split_whitespace().collect::<Vec<_>>());
        command.envs(&self.variables);
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// Starts a `submit`, whose stdout goes to the scratch file `results`.
    pub fn start_submit(&self, arguments: &str) -> Process {
        let lines = File::create(self.scratch.path("results")).unwrap();
        let mut command = self.command(&format!("submit {arguments}"));
        Process::start(command.stdout(lines), self.scratch.path("submit.log"))
    }

    /// Starts a consumer and waits until it takes jobs.
    pub fn consume(&self, flags: &str) -> Consumer {
        let port = free_port();
        let mut command = self.command(&format!("consume --listen 127.0.0.1:{port} {flags}"));
        let mut process = Process::start(&mut command, self.scratch.path(format!("consumer-{port}.log")));
        process.until("the consumer is ready", |process| process.log().contains("consuming"));
        Consumer { process, port }
    }

    fn with_jetstream<T>(&self, call: impl AsyncFnOnce(jetstream::Context) -> T) -> T {
        let url = &self.variables["NATS_URL"];
        self.runtime.block_on(async { call(jetstream::new(async_nats::connect(url).await.unwrap())).await })
    }

    /// Publishes as a program in any language would.
    pub fn publish(&self, subject: &str, payload: impl Into<Vec<u8>>) {
        assert_eq!(self.publish_until_refused([(subject.to_owned(), payload.into())]), 1);
    }

    /// Publishes payloads to their subjects, and returns how many the server stored.
    pub fn publish_until_refused(&self, messages: impl IntoIterator<Item = (String, Vec<u8>)>) -> u64 {
        self.with_jetstream(async |jetstream| {
            let mut stored = 0;
            for (subject, payload) in messages {
                if jetstream.publish(subject, payload.into()).await.unwrap().await.is_err() {
                    break;
                }
                stored += 1;
            }
            stored
        })
    }

    pub fn publish_job(&self, id: &str, input: &str, output: &str) {
        self.publish("glovebox.jobs", json!({ "version": 1, "id": id, "input": input, "output": output }).to_string());
    }

    /// Calls JetStream's API, as in `STREAM.INFO.NAME`, which must succeed.
    pub fn api(&self, call: &str, request: Value) -> Value {
        let response: Value =
            self.with_jetstream(async |jetstream| jetstream.request(call.to_owned(), &request).await.unwrap());
        assert_eq!(response["error"], Value::Null);
        response
    }

    /// The configuration and state of the stream `GLOVEBOX_PART`.
    pub fn stream(&self, part: &str) -> Value {
        self.api(&format!("STREAM.INFO.GLOVEBOX_{part}"), Value::Null)
    }

    /// Makes the stream `OTHER`, as another program on the server might, and fills the store with it.
    pub fn fill_jetstream(&self) {
        self.api("STREAM.CREATE.OTHER", json!({ "name": "OTHER", "subjects": ["other"] }));
        for length in [10_000, 10] {
            self.publish_until_refused(std::iter::repeat(("other".to_owned(), vec![0; length])));
        }
    }

    pub fn free_jetstream(&self) {
        self.api("STREAM.DELETE.OTHER", json!({}));
    }

    /// The last result on the subject `glovebox.results.ID`, if any.
    pub fn result_now(&self, id: &str) -> Option<Value> {
        self.with_jetstream(async |jetstream| {
            let results = jetstream.get_stream("GLOVEBOX_RESULTS").await.unwrap();
            match results.get_last_raw_message_by_subject(&format!("glovebox.results.{id}")).await {
                Err(error) if error.kind() == LastRawMessageErrorKind::NoMessageFound => None,
                message => Some(serde_json::from_slice(&message.unwrap().payload).unwrap()),
            }
        })
    }

    pub fn result(&self, id: &str) -> Value {
        until("the job has a result", || self.result_now(id))
    }

    /// How many messages the stream `GLOVEBOX_PART` holds.
    pub fn count(&self, part: &str) -> u64 {
        let name = format!("GLOVEBOX_{part}");
        self.with_jetstream(async |jetstream| jetstream.get_stream(name).await.unwrap().cached_info().state.messages)
    }

    fn workers(&self) -> jetstream::consumer::Info {
        self.with_jetstream(async |jetstream| {
            jetstream.get_stream("GLOVEBOX_JOBS").await.unwrap().consumer_info("workers").await.unwrap()
        })
    }

    /// How many jobs have been handed out and not acknowledged.
    pub fn in_hand(&self) -> usize {
        self.workers().num_ack_pending
    }

    /// How many of those have been handed out more than once.
    pub fn redelivered(&self) -> usize {
        self.workers().num_redelivered
    }

    pub fn until_empty(&self) {
        until("every job is acknowledged", || (self.count("JOBS") == 0).then_some(()));
    }

    /// A server that was killed may keep jobs in the stream that it knows to be acknowledged.
    pub fn until_all_are_acknowledged(&self) {
        let settled = |workers: jetstream::consumer::Info| workers.num_pending == 0 && workers.num_ack_pending == 0;
        until("no job waits or is in hand", || settled(self.workers()).then_some(()));
    }

    /// The names of the files in a folder store.
    pub fn stored(&self) -> Vec<String> {
        self.scratch.files().iter().filter_map(|name| name.strip_prefix("store/").map(str::to_owned)).collect()
    }
}

pub struct Consumer {
    pub process: Process,
    port: u16,
}

impl Consumer {
    /// The head and body of the answer to a GET.
    pub fn get(&self, path: &str) -> String {
        let url = format!("http://127.0.0.1:{}{path}", self.port);
        String::from_utf8(crate::support::tool("curl", ["--silent", "--include", "--noproxy", "*", &url])).unwrap()
    }

    /// The value of `glovebox_NAME`, where a name may have labels; 0 if it has none yet.
    pub fn metric(&self, name: &str) -> u64 {
        let start = format!("glovebox_{name} ");
        self.get("/metrics")
            .lines()
            .find_map(|line| line.strip_prefix(&start))
            .map_or(0, |value| value.parse().unwrap())
    }

    /// How many deliveries have ended in this way.
    pub fn deliveries(&self, ending: &str) -> u64 {
        self.metric(&format!("queue_deliveries_total{{ending=\"{ending}\"}}"))
    }

    pub fn until_ready(&self) {
        until("the consumer is ready", || self.get("/readyz").starts_with("HTTP/1.1 200").then_some(()));
    }

    /// How many lines of the log have this message.
    pub fn logged(&self, message: &str) -> usize {
        self.process.log().matches(&format!(r#""message":"{message}""#)).count()
    }
}

pub struct Bucket {
    client: AmazonS3,
    runtime: Runtime,
}

impl Bucket {
    pub fn put(&self, objects: impl IntoIterator<Item = (String, Vec<u8>)>) {
        let put = async |(key, bytes): (String, Vec<u8>)| {
            self.client.put(&object_store::path::Path::parse(key).unwrap(), bytes.into()).await.map(drop)
        };
        let mut objects = objects.into_iter();
        self.runtime.block_on(async {
            // The first makes the bucket.
            put(objects.next().unwrap()).await.unwrap();
            stream::iter(objects).map(put).buffer_unordered(8).try_collect::<()>().await.unwrap();
        });
    }

    /// The media type and bytes of every object below `prefix`.
    pub fn contents(&self, prefix: &str) -> BTreeMap<String, (String, Vec<u8>)> {
        let read = async |object: object_store::ObjectMeta| {
            let found = self.client.get(&object.location).await?;
            let media_type = found.attributes.get(&object_store::Attribute::ContentType).unwrap().to_string();
            Ok((object.location.to_string(), (media_type, found.bytes().await?.to_vec())))
        };
        let objects = self.client.list(Some(&prefix.into())).map_ok(read).try_buffer_unordered(8);
        self.runtime.block_on(objects.try_collect()).unwrap()
    }
}
