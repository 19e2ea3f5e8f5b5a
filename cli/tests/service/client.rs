//! Just enough of an HTTP client, over a bare socket so that a test can stall or leave at will.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use serde_json::Value;

pub struct Client(pub BufReader<TcpStream>);

impl Client {
    pub fn connect(address: SocketAddr) -> Self {
        Self::over(TcpStream::connect(address).unwrap())
    }

    /// Connects from another loopback address, as another client.
    pub fn connect_from(own: [u8; 4], address: SocketAddr) -> Self {
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind((own, 0).into()).unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap();
        let stream = runtime.block_on(async { socket.connect(address).await?.into_std() }).unwrap();
        stream.set_nonblocking(false).unwrap();
        Self::over(stream)
    }

    fn over(stream: TcpStream) -> Self {
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        Self(BufReader::new(stream))
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.0.get_mut().write_all(bytes.as_ref()).unwrap();
        self
    }

    /// Sends a request's head: `line` is like `GET /`.
    pub fn head(&mut self, line: &str, headers: &[&str], length: usize) -> &mut Self {
        let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
        self.write(format!("{line} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n{headers}\r\n"))
    }

    pub fn send(&mut self, line: &str, headers: &[&str], body: &[u8]) -> &mut Self {
        self.head(line, headers, body.len()).write(body)
    }

    pub fn try_reply(&mut self) -> io::Result<Reply> {
        let lines = (&mut self.0).lines().take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
        let head = lines.collect::<io::Result<Vec<_>>>()?;
        let status = head.first().ok_or(io::ErrorKind::UnexpectedEof)?[9..12].parse().unwrap();
        let mut reply = Reply { status, head, body: Vec::new() };
        reply.body.resize(reply.header("content-length").map_or(0, |length| length.parse().unwrap()), 0);
        self.0.read_exact(&mut reply.body)?;
        Ok(reply)
    }

    #[track_caller]
    pub fn reply(&mut self) -> Reply {
        self.try_reply().expect("the service answers")
    }
}

pub struct Reply {
    pub status: u16,
    pub head: Vec<String>,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).expect("the body is JSON")
    }

    /// Asserts success, with this media type.
    #[track_caller]
    pub fn ok(self, media_type: &str) -> Self {
        assert_eq!(self.status, 200, "{}", self.text());
        assert!(self.header("content-type").unwrap().starts_with(media_type), "{:?}", self.head);
        assert_eq!(self.header("x-content-type-options"), Some("nosniff"));
        self
    }

    /// Asserts a problem document whose detail has `words` in it.
    #[track_caller]
    pub fn problem(self, status: u16, kind: &str, words: &str) -> Self {
        assert_eq!(
            (self.status, self.header("content-type")),
            (status, Some("application/problem+json")),
            "{:.300}",
            self.text()
        );
        assert_eq!((&self.json()["kind"], &self.json()["status"]), (&kind.into(), &status.into()), "{}", self.text());
        assert!(self.json()["detail"].as_str().unwrap().contains(words), "{}", self.text());
        assert_eq!(self.header("x-content-type-options"), Some("nosniff"));
        assert_eq!(self.header("retry-after").is_some(), status == 503);
        self
    }
}

pub const FORM: &str = "Content-Type: multipart/form-data; boundary=cut-here";

/// A multipart body. Each part has the end of its `Content-Disposition`, and its content.
pub fn form(parts: &[(&str, &[u8])]) -> Vec<u8> {
    let part = |(names, content): &(&str, &[u8])| {
        [format!("--cut-here\r\nContent-Disposition: form-data; {names}\r\n\r\n").as_bytes(), content, b"\r\n"].concat()
    };
    parts.iter().flat_map(part).chain(*b"--cut-here--\r\n").collect()
}
