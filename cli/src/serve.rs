//! `glovebox serve`: the HTTP service.

use std::net::{SocketAddr, ToSocketAddrs};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use clap::value_parser;
use glovebox::units::{parse_bytes, parse_duration};
use glovebox::{Config, Error, Result};
use glovebox_service::http;
use tokio::net::{TcpListener, TcpSocket};

use crate::{
    attached,
    config::Daemon,
    secrets::SecretFlags,
    settings::{self, Settings},
    usage,
};

const EXAMPLES: &str = "Examples:
  glovebox serve
  curl --data-binary @photo.jpg -o thumb.webp 'http://127.0.0.1:8080/v1/convert?format=webp&width=512'
  glovebox serve --listen 0.0.0.0:8080 --token-file tokens.txt --accept jpeg,png,heic
  glovebox serve --store s3://media --url-key-file keys.txt";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The address and port to listen on. Any but loopback needs a token, or --allow-anonymous
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080", value_parser = address)]
    listen: SocketAddr,
    /// Serve the parent alone, on a private socket that is named on stdout, until stdin closes
    #[arg(long)]
    attached: bool,
    /// Answer /metrics here, with no token, and not on the main address
    #[arg(long, value_name = "ADDR", value_parser = address)]
    metrics_listen: Option<SocketAddr>,
    #[command(flatten)]
    secrets: SecretFlags,
    /// Serve anyone who can connect, on an address other than loopback
    #[arg(long)]
    allow_anonymous: bool,
    /// An origin whose pages may call the service, or *
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',')]
    cors_origin: Vec<String>,
    /// On loopback with no token, a host name to answer for besides localhost, such as a proxy's; or *
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    allow_host: Vec<String>,
    #[cfg(feature = "queue")]
    #[command(flatten)]
    pictures: Pictures,
    #[command(flatten)]
    clients: Clients,
    #[command(flatten)]
    pool: Pool,
    /// Jobs that may wait; the next gets a 503
    #[arg(long, value_name = "N", default_value_t = 256, help_heading = "Workers")]
    queue: u16,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    daemon: Daemon,
}

#[cfg(feature = "queue")]
#[derive(clap::Args)]
#[command(next_help_heading = "Signed URLs")]
struct Pictures {
    /// Where the pictures are: s3://BUCKET, s3://BUCKET/PREFIX or file:///FOLDER
    #[arg(long, value_name = "URL")]
    store: Option<String>,
    /// How long a cache may keep a picture
    #[arg(long, value_name = "TIME", default_value = "8760h", value_parser = parse_duration)]
    cache_time: Duration,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Clients")]
struct Clients {
    /// Open connections; further ones wait [default: 1024]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=60_000))]
    max_connections: Option<u32>,
    /// Parts in a multipart upload [default: 32]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    max_parts: Option<u32>,
    /// Bytes of all uploads and unsent outputs held at once
    #[arg(long, value_name = "SIZE", default_value = "1GiB", value_parser = parse_bytes)]
    spool_budget: u64,
    /// Time to send a request's head, or to stay idle [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = time)]
    header_timeout: Option<Duration>,
    /// Time to send an upload [default: 60s]
    #[arg(long, value_name = "TIME", value_parser = time)]
    body_timeout: Option<Duration>,
    /// Time to read a response [default: 60s]
    #[arg(long, value_name = "TIME", value_parser = time)]
    write_timeout: Option<Duration>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Workers")]
pub struct Pool {
    /// Jobs that run at once [default: one for each core]
    #[arg(short, long, alias = "concurrency", value_name = "N", value_parser = value_parser!(u16).range(1..))]
    jobs: Option<u16>,
    /// The most that the memory limits of all running workers may add up to [default: no cap]
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes)]
    memory_budget: Option<u64>,
    /// Workers that share an address layout; 1 gives every file its own
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u64).range(1..))]
    retire_after: u64,
}

pub fn address(text: &str) -> Result<SocketAddr> {
    let text = if text.parse::<u16>().is_ok() { &format!("127.0.0.1:{text}") } else { text };
    let found = text.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    found.ok_or_else(|| usage("expected an address and a port, such as 127.0.0.1:8080 or [::]:8080"))
}

fn time(text: &str) -> Result<Duration> {
    Some(parse_duration(text)?).filter(|time| !time.is_zero()).ok_or_else(|| usage("expected more than zero"))
}

impl Args {
    /// Turns the route for signed URLs on.
    #[cfg(feature = "queue")]
    fn open_store(&self, http: &mut http::Settings) -> Result<()> {
        let url = self.pictures.store.as_ref().ok_or_else(|| usage("a key for URLs needs --store"))?;
        let store = Arc::new(glovebox_service::Store::open(url)?);
        http.pictures = Some(http::Pictures { store, cache_time: self.pictures.cache_time });
        Ok(())
    }

    #[cfg(not(feature = "queue"))]
    fn open_store(&self, _: &mut http::Settings) -> Result<()> {
        Err(usage("signed URLs need a store, and this build lacks the cargo feature `queue`"))
    }

    fn http(&self) -> Result<http::Settings> {
        let mut http = if self.attached { attached::settings() } else { self.access()? };
        let given = &self.clients;
        http.max_connections = given.max_connections.unwrap_or(http.max_connections);
        http.max_parts = given.max_parts.unwrap_or(http.max_parts);
        if !self.attached {
            http.header_timeout = given.header_timeout.unwrap_or(http.header_timeout);
            http.body_timeout = given.body_timeout.unwrap_or(http.body_timeout);
            http.write_timeout = given.write_timeout.unwrap_or(http.write_timeout);
        }
        Ok(http)
    }

    /// Who may use a service on a port, and for what.
    fn access(&self) -> Result<http::Settings> {
        let mut http = http::Settings::default();
        http.secrets = self.secrets.read()?;
        http.is_open = self.listen.ip().to_canonical().is_loopback() || self.allow_anonymous;
        let has_keys = !http.secrets.url_keys.is_empty();
        if has_keys {
            self.open_store(&mut http)?;
        } else if http.secrets.tokens.is_empty() && !http.is_open {
            let fix = "give a token (--token-file or GLOVEBOX_TOKEN), or pass --allow-anonymous";
            return Err(usage(format_args!("anyone who reaches {} could use the service: {fix}", self.listen)));
        }
        http.reload = Some(Arc::new(move || match crate::serve_args_again()?.secrets.read()? {
            secrets if !has_keys && !secrets.url_keys.is_empty() => {
                Err(usage("the first key for URLs takes a restart"))
            }
            secrets => Ok(secrets),
        }));
        http.has_metrics = self.metrics_listen.is_none();
        http.cors_origins = self.cors_origin.clone();
        http.allowed_hosts = self.allow_host.clone();
        Ok(http)
    }
}

impl Pool {
    pub fn jobs(&self) -> usize {
        settings::jobs_or_cores(self.jobs.map(usize::from))
    }

    pub fn waiting_helpers(&self) -> usize {
        self.jobs().clamp(2, 4)
    }

    pub fn config(&self) -> Config {
        let jobs = self.jobs();
        let config = Config::default().concurrency(jobs).warm(jobs.clamp(2, 8));
        config.retire_after(self.retire_after).memory_budget(self.memory_budget.unwrap_or(u64::MAX))
    }
}

fn bind(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    // With the usual backlog of 128, a burst of connections loses some for a second.
    socket.listen(4096)
}

pub fn run(args: Args) -> Result<ExitCode> {
    let http = args.http()?;
    let runtime = args.daemon.start()?;
    let config = args.pool.config().queue(args.queue.into());
    let glovebox = args
        .settings
        .daemon_builder(config, &args.daemon.watermark)?
        .waiting_helpers(args.pool.waiting_helpers())
        .spool_budget(args.clients.spool_budget)
        .build()?;
    runtime.block_on(async {
        if args.attached {
            return attached::serve(args.daemon.supervisor(glovebox)?, http).await;
        }
        let listen = |address| bind(address).map_err(|why| Error::io(format_args!("listen on {address}"), why));
        let listener = listen(args.listen)?;
        let supervisor = args.daemon.supervisor(glovebox)?;
        if let Some(address) = args.metrics_listen {
            tokio::spawn(supervisor.serve(listen(address)?));
        }
        http::serve(listener, supervisor, http).await
    })?;
    Ok(ExitCode::SUCCESS)
}
