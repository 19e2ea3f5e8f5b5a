//! The OpenAPI document, built from the library's table of options and the types of its results.

use glovebox::{Format, Inspected, Limits, Operation, Options, Setting, SettingKind, Text};
use serde_json::{Map, Value, json};
use utoipa::OpenApi;

use super::package::Manifest;
use super::{Problem, headers, problem};

#[derive(OpenApi)]
#[openapi(components(schemas(Problem, Inspected, Text, Manifest)))]
struct Schemas;

const FAILURES: [(u16, &str); 8] = [
    (400, "`usage`: an unknown or out-of-range option, or a malformed form"),
    (403, "`usage`: with no token, a foreign `Host` or a post from another site"),
    (408, "`limit`: the upload came too slowly"),
    (413, "`limit`: the upload is too large"),
    (415, "`unsupported`: not a format that is read or accepted"),
    (422, "`corrupt`, `password`, `limit`, `violation` or `crash`"),
    (500, "`io`: the host could not store the upload or the output"),
    (503, "`busy`, `sandbox`, `interrupted` or `cancelled`: try again after `Retry-After` seconds"),
];

pub(super) fn document(has_tokens: bool, has_metrics: bool) -> Value {
    let text = |summary: &str, media_type: &str| {
        let content = json!({ media_type: { "schema": { "type": "string" } } });
        json!({ "summary": summary, "responses": { "200": { "description": "OK", "content": content } } })
    };
    let guard = |mut route: Value| {
        if has_tokens {
            route["security"] = json!([{ "token": [] }]);
            route["responses"]["401"] = failure("`usage`: the token is missing or wrong");
        }
        route
    };
    let mut ready = text("Whether a worker can be had", "text/plain");
    ready["responses"]["503"] = failure("No worker can be had, or the process is stopping");
    let mut paths = json!({
        "/healthz": { "get": text("Whether the process answers", "text/plain") },
        "/readyz": { "get": ready },
    });
    if has_metrics {
        paths["/metrics"] = json!({ "get": guard(text("Prometheus metrics", crate::supervisor::OPENMETRICS)) });
    }
    for &operation in Operation::ALL {
        paths[format!("/v1/{operation}")] = json!({ "post": guard(job(operation)) });
    }
    let mut components = json!(Schemas::openapi().components);
    components["securitySchemes"] = json!({ "token": { "type": "http", "scheme": "bearer" } });
    let description = "Converts untrusted images, documents and videos in a sandbox.";
    let info = json!({ "title": "glovebox", "version": env!("CARGO_PKG_VERSION"), "description": description });
    json!({ "openapi": "3.1.0", "info": info, "paths": paths, "components": components })
}

fn schema(name: &str) -> Value {
    json!({ "schema": { "$ref": format!("#/components/schemas/{name}") } })
}

fn failure(description: &str) -> Value {
    json!({ "description": description, "content": { problem::MEDIA_TYPE: schema("Problem") } })
}

fn job(operation: Operation) -> Value {
    let binary = json!({ "schema": { "type": "string", "format": "binary" } });
    let files = |formats: &[Format]| -> Value {
        let images = formats.iter().filter(|format| format.can_write()).map(|format| format.media_type());
        let packages = ["application/zip", "multipart/form-data", "multipart/mixed"];
        images.chain(packages).map(|media_type| (media_type, binary.clone())).collect()
    };
    let (summary, content) = match operation {
        Operation::Inspect => ("Read a file's headers", json!({ "application/json": schema("Inspected") })),
        Operation::Text => {
            let plain = json!({ "schema": { "type": "string" } });
            ("Read the words of a document", json!({ "text/plain": plain, "application/json": schema("Text") }))
        }
        Operation::Sanitize => ("Rebuild a document as a PDF of pixels", files(&[Format::Pdf])),
        _ => (
            "Convert an image, pages of a document or a frame of a video; several outputs come in a package, behind a Manifest",
            files(Format::ALL),
        ),
    };
    let header = |(name, help)| (format!("{name}"), json!({ "description": help, "schema": { "type": "string" } }));
    let described: Map<_, _> = headers::DESCRIBED.into_iter().map(header).collect();
    let mut responses: Value = FAILURES.iter().map(|(status, why)| (status.to_string(), failure(why))).collect();
    responses["200"] = json!({ "description": "The result", "content": content, "headers": described });

    let mut file = binary["schema"].clone();
    if matches!(operation, Operation::Convert | Operation::Sanitize) {
        file["description"] = "Several parts of this name become one PDF, in their order".into();
    }
    let fields = json!({ "file": file, "password": { "type": "string", "format": "password" } });
    let form = json!({ "schema": { "type": "object", "required": ["file"], "properties": fields } });
    let body =
        json!({ "required": true, "content": { "application/octet-stream": binary, "multipart/form-data": form } });
    json!({
        "operationId": operation.name(),
        "summary": summary,
        "parameters": parameters(operation),
        "requestBody": body,
        "responses": responses,
    })
}

fn parameters(operation: Operation) -> Vec<Value> {
    let query =
        |name: &str, help: &str, schema| json!({ "name": name, "in": "query", "description": help, "schema": schema });
    let settings = Options::settings().chain(Limits::settings()).filter(|setting| setting.applies_to(operation));
    let mut all = Vec::new();
    for setting in settings {
        let mut parameter = query(setting.name, setting.help, value_schema(setting));
        // What a schema cannot say. The packages' types are made from it.
        parameter["x-setting"] = json!({
            "value": setting.value_name,
            "switch": matches!(setting.kind, SettingKind::Switch | SettingKind::SwitchOrText),
            "variant": setting.varies,
            "limit": Limits::settings().any(|limit| limit.name == setting.name),
        });
        all.push(parameter);
    }
    match operation {
        Operation::Convert | Operation::Sanitize => {
            let help = "Answer with a package and its manifest, even for one output [default: zip for several]";
            all.push(query("package", help, json!({ "type": "string", "enum": ["zip", "multipart"] })));
        }
        Operation::Text => {
            all.push(query(
                "json",
                "Give each page's text, and its words with their boxes",
                json!({ "type": "boolean" }),
            ));
            all.push(query(
                "words",
                "With false, the JSON has no words",
                json!({ "type": "boolean", "default": true }),
            ));
        }
        _ => {}
    }
    let help = "The password of an encrypted PDF";
    all.push(json!({ "name": headers::PASSWORD.as_str(), "in": "header", "description": help, "schema": { "type": "string" } }));
    all
}

fn value_schema(setting: &Setting) -> Value {
    match setting.kind {
        SettingKind::Switch => json!({ "type": "boolean" }),
        SettingKind::Integer { min, max } => json!({ "type": "integer", "minimum": min, "maximum": max }),
        SettingKind::Number { min, max } => json!({ "type": "number", "minimum": min, "maximum": max }),
        SettingKind::Choice(words) if setting.name == "format" => {
            json!({ "type": "string", "enum": words, "default": "auto" })
        }
        SettingKind::Choice(words) => json!({ "type": "string", "enum": words }),
        SettingKind::List => json!({ "type": "array", "items": { "type": "string" } }),
        _ => json!({ "type": "string" }),
    }
}
