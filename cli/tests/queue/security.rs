//! Credentials and TLS, for both servers.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc;
use std::thread;

use serde_json::json;

use crate::servers::{ACCESS_KEY, SECRET_KEY, Server, free_port};
use crate::site::Site;
use crate::support::samples::png;
use crate::support::{Run, Scratch, tool};

/// `ca.pem`, and `leaf.pem` with `leaf.key`, which it signed for 127.0.0.1.
fn certificates() -> Scratch {
    let folder = Scratch::new();
    let new = "openssl req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1";
    let script = format!(
        "cd \"$0\" && {new} -subj /CN=authority -keyout ca.key -out ca.pem && \
         {new} -subj /CN=leaf -CA ca.pem -CAkey ca.key -keyout leaf.key -out leaf.pem \
             -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1"
    );
    tool("sh", ["-c", &script, folder.path("").to_str().unwrap()]);
    folder
}

#[test]
fn job_runs_over_tls_to_both_servers_and_untrusted_certificates_are_refused() {
    let folder = certificates();
    let [ca, leaf, key] = ["ca.pem", "leaf.pem", "leaf.key"].map(|name| folder.path(name).display().to_string());
    let tls = format!("tls {{ cert_file: {leaf:?}, key_file: {key:?}, ca_file: {ca:?}, verify: true }}");
    let https = free_port();
    let s3 = Server::s3(&[
        format!("-s3.port.https={https}"),
        format!("-s3.cert.file={leaf}"),
        format!("-s3.key.file={key}"),
    ]);
    let mut site = Site::with_nats(&tls);
    let bucket = site.use_s3(&s3);
    bucket.put([("a.png".to_owned(), png(4, 4))]);
    site.variables.extend([
        ("NATS_URL", format!("tls://127.0.0.1:{}", site.nats.port)),
        ("AWS_ENDPOINT_URL", format!("https://127.0.0.1:{https}")),
        ("NATS_CERT", leaf),
        ("NATS_KEY", key),
    ]);

    let submit = "submit a.png -o out/ --wait";
    for (variable, what) in [("NATS_CA", "connect to NATS"), ("AWS_CA_BUNDLE", "cannot list")] {
        let refused = site.run(submit).exits(6).stderr;
        assert!(refused.contains(what) && refused.contains("certificate"), "{refused}");
        site.variables.insert(variable, ca.clone());
    }
    let _consumer = site.consume("");
    site.run(submit).ok();
    assert_eq!(bucket.contents("out").len(), 1);
}

#[test]
fn nats_password_comes_from_the_url_or_the_environment_and_is_never_shown() {
    let mut site = Site::with_nats(r#"authorization { user: ann, password: "p@ss-word" }"#);
    let with = |password| format!("parked --nats nats://ann:{password}@127.0.0.1:{}", site.nats.port);
    site.run("parked").exits(6);
    assert!(!site.run(&with("hunter2")).exits(6).stderr.contains("hunter2"));
    site.run(&with("p%40ss-word")).ok();
    site.variables.extend([("NATS_USER", "ann".to_owned()), ("NATS_PASSWORD", "p@ss-word".to_owned())]);
    site.run("parked").ok();
}

#[test]
fn nats_token_comes_from_the_environment() {
    let mut site = Site::with_nats("authorization { token: opensesame }");
    site.run("parked").exits(6);
    site.variables.insert("NATS_TOKEN", "opensesame".to_owned());
    site.run("parked").ok();
}

#[test]
fn nats_key_comes_from_a_file() {
    let key = nkeys::KeyPair::new_user();
    let mut site = Site::with_nats(&format!("authorization {{ users: [{{ nkey: {} }}] }}", key.public_key()));
    site.run("parked").exits(6);
    site.scratch.write("user.nk", key.seed().unwrap() + "\n");
    site.variables.insert("NATS_NKEY", "user.nk".to_owned());
    site.run("parked").ok();
}

#[test]
fn aws_profile_gives_credentials_and_a_prefix_narrows_the_store() {
    let (mut site, s3) = (Site::new(), Server::s3(&[]));
    let bucket = site.use_s3(&s3);
    bucket.put([("tenant/a.png".to_owned(), png(4, 4)), ("b.png".to_owned(), png(4, 4))]);
    let section =
        |name, secret| format!("[{name}]\naws_access_key_id = {ACCESS_KEY}\naws_secret_access_key = {secret}\n");
    site.scratch.write(".aws/credentials", section("default", "wrong") + &section("media", SECRET_KEY));
    site.variables.retain(|name, _| !name.contains("ACCESS_KEY"));
    site.variables.insert("HOME", site.scratch.path("").display().to_string());
    site.variables.insert("GLOVEBOX_STORE", "s3://media/tenant".to_owned());
    site.run("submit / -o out/").exits(6);

    site.variables.insert("AWS_PROFILE", "media".to_owned());
    let _consumer = site.consume("");
    site.run("submit / -o out/ --wait").ok();
    assert_eq!(bucket.contents("tenant/out").into_keys().collect::<Vec<_>>(), ["tenant/out/a.png"]);
}

#[test]
fn credentials_that_are_half_set_never_fall_through_to_the_role_of_the_instance() {
    // One mock on loopback stands for every address that the command could ask, in every run.
    let mock = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", mock.local_addr().unwrap());
    let (sender, requests) = mpsc::channel();
    thread::spawn(move || {
        for connection in mock.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&connection).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let _ = sender.send(head.join("\n"));
            let _ =
                (&connection).write_all(b"HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\nconnection: close\r\n\r\n");
        }
    });
    let mut site = Site::new();
    site.variables.insert("GLOVEBOX_STORE", "s3://media".to_owned());
    for name in ["AWS_METADATA_ENDPOINT", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_STS"] {
        site.variables.insert(name, url.clone());
    }
    let submit =
        |variables: &[(&str, &str)]| Run::of(site.command("submit a.png -o out/").envs(variables.iter().copied()));

    // With nothing set the instance is asked, so the mock would see a fall-through.
    submit(&[]).exits(6);
    assert!(requests.try_iter().last().unwrap().contains("/latest/api/token"));

    site.scratch.write("token", "a token");
    site.scratch.write("config", "[default]\nweb_identity_token_file = token\n");
    for (variable, value, advice) in [
        ("AWS_CONTAINER_CREDENTIALS_FULL_URI", url.as_str(), "without AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
        ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "token", "without AWS_CONTAINER_CREDENTIALS_FULL_URI"),
        ("AWS_WEB_IDENTITY_TOKEN_FILE", "token", "without AWS_ROLE_ARN"),
        ("AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/test", "without AWS_WEB_IDENTITY_TOKEN_FILE"),
        ("AWS_ACCESS_KEY_ID", ACCESS_KEY, "without AWS_SECRET_ACCESS_KEY"),
        ("AWS_CONFIG_FILE", "config", "has no access key"),
    ] {
        for disabled in ["true", "false"] {
            let run = submit(&[(variable, value), ("AWS_EC2_METADATA_DISABLED", disabled)]);
            assert_eq!(requests.try_iter().next(), None, "{variable}");
            assert!(run.code == Some(2) && run.stderr.contains(advice), "{run:?}");
        }
    }

    let container = format!("{url}/container");
    submit(&[("AWS_CONTAINER_CREDENTIALS_FULL_URI", &container), ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "token")])
        .exits(6);
    let asked: Vec<_> = requests.try_iter().collect();
    assert!(!asked.is_empty() && asked.iter().all(|head| head.starts_with("GET /container ")), "{asked:?}");
}

#[test]
fn text_from_keys_and_messages_reaches_no_terminal_raw() {
    let site = Site::new();
    site.scratch.write("store/in/a\u{202e}gnp.png", png(4, 4));
    site.scratch.write("store/in/b\u{9b}2J.png", png(4, 4));
    let consumer = site.consume("");
    let hostile = "\u{9b}2J\u{202e}\u{1b}[0m";
    site.publish("glovebox.jobs", json!({ "version": 3, "id": "later", "input": hostile }).to_string());
    site.publish("glovebox.jobs", json!({ "version": 1, "id": "bad", hostile: 1 }).to_string());
    let parked = json!({
        "version": 1, "id": hostile, "status": "parked", "attempts": 1,
        "job": null, "error": { "kind": "io", "message": hostile },
    });
    site.publish("glovebox.parked.foreign", parked.to_string());
    site.until_empty();

    let commands = ["submit in -o out/ --wait --json", "submit in -o new/ --json", "parked --json", "parked"];
    let runs = commands.map(|command| site.run(command));
    let mut inputs: Vec<_> =
        runs[0].json_lines().iter().map(|line| line["input"].as_str().unwrap().to_owned()).collect();
    inputs.sort();
    assert_eq!(inputs, ["in/a\u{202e}gnp.png", "in/b\u{9b}2J.png"]);
    assert!(runs[2].json_lines().iter().any(|result| result["job"]["input"] == hostile));
    let shown = runs.iter().map(|run| format!("{}{}", run.text(), run.stderr));
    for text in shown.chain([consumer.process.log()]) {
        assert!(text.contains("202e") && !text.contains(['\u{9b}', '\u{202e}', '\u{1b}']), "{text:?}");
    }
}

#[test]
fn missing_bucket_parks_a_job_where_a_missing_key_fails_it() {
    let (mut site, s3) = (Site::new(), Server::s3(&[]));
    let bucket = site.use_s3(&s3);
    let _consumer = site.consume("--max-attempts 1");
    let job = |id| format!(r#"{{"version":1,"id":"{id}","input":"absent.png","output":"b.png"}}"#);
    site.publish("glovebox.jobs", job("early"));
    assert_eq!(site.result("early")["status"], "parked");
    bucket.put([("a.png".to_owned(), png(4, 4))]);
    site.publish("glovebox.jobs", job("late"));
    assert_eq!(site.result("late")["status"], "failed");
}
