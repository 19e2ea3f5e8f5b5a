//! Sets up an S3 client from the variables and files that AWS's own tools read.
//!
//! `object_store` knows the variables, web identities, container roles and instance roles. Profiles,
//! `AWS_CA_BUNDLE` and `AWS_EC2_METADATA_DISABLED` are added here.

use std::collections::HashMap;
use std::time::Duration;
use std::{env, fs};

use glovebox::Error;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key};
use object_store::{Certificate, ClientOptions, RetryConfig};

use crate::clients::{choose_tls_provider, variable};
use crate::terms::usage;

type Settings = HashMap<Key, String>;

/// The sources of credentials, each with the settings that it needs. If none has all of its
/// settings, `object_store` takes the instance's role.
const CREDENTIAL_SOURCES: [&[Key]; 4] = [
    &[Key::AccessKeyId, Key::SecretAccessKey],
    &[Key::WebIdentityTokenFile, Key::RoleArn],
    &[Key::ContainerCredentialsRelativeUri],
    &[Key::ContainerCredentialsFullUri, Key::ContainerAuthorizationTokenFile],
];

/// A builder that has everything but the bucket's name.
pub(super) fn client_builder() -> Result<AmazonS3Builder, Error> {
    choose_tls_provider();
    let mut settings = environment_settings();
    let profile_name = variable("AWS_PROFILE");
    let profile = read_profile(profile_name.as_deref().unwrap_or("default"));
    fill_in(&mut settings, &profile, &[Key::Region, Key::Endpoint]);
    choose_credentials(&mut settings, &profile, profile_name.as_deref())?;

    let allow_http = match settings.get(&Key::S3Endpoint).or(settings.get(&Key::Endpoint)) {
        None => false,
        Some(url) if url.starts_with("https://") => false,
        Some(url) if url.starts_with("http://") => true,
        Some(_) => return Err(usage("AWS_ENDPOINT_URL must start with https:// or http://")),
    };
    let client = client_options()?.with_allow_http(allow_http);
    // A short fault is retried here. In a longer one the job goes back to the queue, which frees the worker.
    let retry = RetryConfig { max_retries: 4, retry_timeout: Duration::from_secs(10), ..RetryConfig::default() };
    let mut builder = AmazonS3Builder::new().with_client_options(client).with_retry(retry);
    for (key, value) in settings {
        builder = builder.with_config(key, value);
    }
    Ok(builder)
}

/// Adds the profile's keys if they are needed. The instance's role may have more rights than the
/// operator meant to give, so it is used only if nothing points to other credentials.
fn choose_credentials(settings: &mut Settings, profile: &Settings, profile_name: Option<&str>) -> Result<(), Error> {
    let is_set = |key: &Key| settings.contains_key(key);
    if CREDENTIAL_SOURCES.iter().any(|source| source.iter().all(is_set)) {
        return Ok(());
    }
    for source in CREDENTIAL_SOURCES {
        let present = source.iter().find(|key| is_set(key));
        let missing = source.iter().find(|key| !is_set(key));
        if let (Some(present), Some(missing)) = (present, missing) {
            let present = present.as_ref().to_ascii_uppercase();
            let missing = missing.as_ref().to_ascii_uppercase();
            return Err(usage(format_args!("{present} is set without {missing}; set both or neither")));
        }
    }
    if profile.contains_key(&Key::AccessKeyId) {
        fill_in(settings, profile, &[Key::AccessKeyId, Key::SecretAccessKey, Key::Token]);
        return Ok(());
    }
    let names_a_role = profile.contains_key(&Key::RoleArn) || profile.contains_key(&Key::WebIdentityTokenFile);
    if profile_name.is_some() || names_a_role {
        let name = profile_name.unwrap_or("default");
        let advice = "`aws configure export-credentials` turns other kinds into variables";
        return Err(usage(format_args!("the AWS profile `{name}` has no access key; {advice}")));
    }
    if variable("AWS_EC2_METADATA_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true")) {
        return Err(usage("no AWS credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"));
    }
    Ok(())
}

fn client_options() -> Result<ClientOptions, Error> {
    // The default of 30 seconds for a whole request is too short for the largest inputs.
    let mut options =
        ClientOptions::new().with_timeout(Duration::from_secs(600)).with_read_timeout(Duration::from_secs(60));
    if let Some(path) = variable("AWS_CA_BUNDLE") {
        let pem = fs::read(&path).map_err(|cause| Error::io(format_args!("read {path}"), cause))?;
        let authorities = Certificate::from_pem_bundle(&pem).map_err(|why| usage(format_args!("{path}: {why}")))?;
        for authority in authorities {
            options = options.with_root_certificate(authority);
        }
    }
    Ok(options)
}

/// The `AWS_*` variables that `object_store` knows.
fn environment_settings() -> Settings {
    let mut settings = Settings::new();
    for (name, _) in env::vars_os() {
        if let Some(name) = name.to_str()
            && name.starts_with("AWS_")
            && let Ok(key) = name.to_ascii_lowercase().parse()
            && let Some(value) = variable(name)
        {
            settings.insert(key, value);
        }
    }
    if let Some(region) = settings.remove(&Key::DefaultRegion) {
        settings.entry(Key::Region).or_insert(region);
    }
    settings
}

/// Takes from `profile` those of `keys` that `settings` lacks.
fn fill_in(settings: &mut Settings, profile: &Settings, keys: &[Key]) {
    for key in keys {
        if let Some(value) = profile.get(key) {
            settings.entry(*key).or_insert_with(|| value.clone());
        }
    }
}

fn read_profile(name: &str) -> Settings {
    let mut profile = Settings::new();
    for (path_variable, file) in [("AWS_CONFIG_FILE", "config"), ("AWS_SHARED_CREDENTIALS_FILE", "credentials")] {
        let default_path = variable("HOME").map(|home| format!("{home}/.aws/{file}"));
        if let Some(path) = variable(path_variable).or(default_path)
            && let Ok(text) = fs::read_to_string(path)
        {
            profile.extend(section(&text, name));
        }
    }
    profile
}

/// The known settings under `[name]` or `[profile name]`.
fn section(file: &str, name: &str) -> Settings {
    let mut settings = Settings::new();
    let mut inside = false;
    for line in file.lines().map(str::trim) {
        if let Some((title, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            inside = title.strip_prefix("profile ").unwrap_or(title).trim() == name;
        } else if inside
            && let Some((key, value)) = line.split_once('=')
            && let Ok(key) = key.trim().to_ascii_lowercase().parse()
        {
            settings.insert(key, value.trim().to_owned());
        }
    }
    settings
}
