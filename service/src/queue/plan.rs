//! Turns the keys and prefixes of one `glovebox submit` into jobs, before any is sent.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use futures_util::{StreamExt, TryStreamExt, stream};
use glovebox::naming::{Claims, Naming, for_texts, over_input};
use glovebox::{Error, Format, Operation, Options};

use super::attempt::with_format;
use super::format::{JobResult, QueuedJob, Status};
use super::{Store, usage};
use crate::store::{Entry, Key};

/// Arguments that are listed at once.
const PARALLEL_LISTINGS: usize = 64;

/// An object to convert. Millions are held at once, so its job is made only when it is sent.
pub(super) struct Input {
    key: String,
    append: Vec<String>,
    revision: String,
    output: String,
    /// Whether the output's format is left to the picture.
    is_auto_format: bool,
}

/// An object whose output has no name yet.
struct Source {
    key: String,
    revision: String,
    /// Where in `key` the name to mirror starts.
    name_start: usize,
}

/// The inputs of a submission, and where their outputs go.
pub struct Plan {
    pub(super) inputs: Vec<Input>,
    /// The names that get no job, each with the reason.
    pub(super) refused: Vec<(String, Error)>,
    operation: Operation,
    options: Options,
    /// The size of each object below the outputs' prefix.
    output_sizes: HashMap<String, u64>,
}

/// What one argument names.
struct Found<'a> {
    argument: &'a str,
    entries: Vec<Entry>,
    /// Where in each entry's name the part to mirror starts.
    name_start: usize,
}

impl Plan {
    /// Lists the inputs, but for those whose names `is_excluded`, and checks the options and the names of all outputs.
    /// An `output` that ends in `.pdf` gets all the inputs' pages.
    pub async fn new(
        store: &Store,
        operation: Operation,
        arguments: &[String],
        output: &str,
        options: Options,
        is_excluded: impl Fn(&Path) -> bool,
    ) -> Result<Self, Error> {
        let extension = Path::new(output).extension().unwrap_or_default().to_string_lossy();
        let format = extension.parse::<Format>().ok().filter(|_| !output.ends_with('/'));
        let is_one_pdf = format == Some(Format::Pdf) && operation != Operation::Text;
        if format.is_some() && !is_one_pdf {
            return Err(usage("-o is the prefix under which names are mirrored: end it with a slash"));
        }
        let output_prefix = parse_prefix(store, output)?;
        if let Some((name, _)) = options.pairs().find(|(name, _)| !applies_to(operation, name)) {
            return Err(usage(format_args!("`{name}` is not an option of {operation}")));
        }
        Naming::in_folder(Path::new(""), Path::new("any"), &options).options().check(operation)?;

        let mut sources = Vec::new();
        let mut refused = Vec::new();
        let listings = stream::iter(arguments).map(|argument| find(store, argument, &output_prefix));
        let mut listings = listings.buffered(PARALLEL_LISTINGS);
        while let Some(Found { argument, mut entries, name_start }) = listings.try_next().await? {
            if entries.is_empty() {
                refused.push((argument.to_owned(), Error::io("find it", "there is no such key or prefix")));
            }
            if is_one_pdf {
                entries.sort_by(|one, other| one.name.cmp(&other.name));
            }
            for Entry { name, object } in entries {
                match object {
                    _ if is_excluded(Path::new(name.get(name_start..).unwrap_or(&name))) => {}
                    Ok(object) => sources.push(Source { key: name, revision: object.revision, name_start }),
                    Err(error) => refused.push((name, error)),
                }
            }
        }
        let inputs = match operation {
            // A document that lacks a part would pass for whole.
            _ if is_one_pdf && !refused.is_empty() => Ok(Vec::new()),
            _ if is_one_pdf => combine(sources, &output_prefix),
            Operation::Text => name_texts(sources, &output_prefix),
            _ => name_outputs(sources, &output_prefix, &with_format(operation, options.clone())),
        }?;

        let mut output_sizes = HashMap::new();
        let stored = match is_one_pdf {
            true => Vec::from_iter(store.look_up(&output_prefix).await?),
            false => store.list(&output_prefix).await?,
        };
        for Entry { name, object } in stored {
            if let Ok(object) = object {
                output_sizes.insert(name, object.size);
            }
        }
        Ok(Self { inputs, refused, operation, options, output_sizes })
    }

    /// How many names there are, the refused ones included.
    pub fn names(&self) -> usize {
        self.inputs.len() + self.refused.len()
    }

    pub(super) fn job(&self, input: &Input) -> QueuedJob {
        // Any other format is implied by the output's extension, and stating it would change the job's id.
        let options = if input.is_auto_format { self.options.clone().auto_format() } else { self.options.clone() };
        QueuedJob::new(
            self.operation,
            input.key.clone(),
            input.append.clone(),
            &input.revision,
            input.output.clone(),
            options,
        )
    }

    /// Whether an earlier result of a job makes it needless to run the job again.
    pub(super) fn still_holds(&self, result: &JobResult) -> bool {
        match result.status {
            Status::Done => {
                // A different size shows that a job with other options has written the key since.
                let mut outputs = result.conversion.outputs.iter();
                outputs.all(|output| self.output_sizes.get(&output.key) == Some(&output.bytes))
            }
            // An input that was missing failed with `io`, and is there now.
            Status::Failed => result.error.as_ref().is_some_and(|error| !error.kind.is_transient()),
            Status::Parked => false,
        }
    }
}

/// Fails if two outputs would have one key, or an output the key of an input.
fn name_outputs(sources: Vec<Source>, output_prefix: &Key, options: &Options) -> Result<Vec<Input>, Error> {
    let names: Vec<_> = sources.iter().map(|source| Path::new(&source.key[source.name_start..])).collect();
    let namings = Naming::for_batch(Path::new(output_prefix.as_ref()), &names, options);
    let mut claims = Claims::default();
    for (source, naming) in sources.iter().zip(&namings) {
        claims.add(source.key.as_ref(), naming)?;
    }
    for source in &sources {
        claims.spare(source.key.as_ref())?;
    }
    let inputs = sources.into_iter().zip(namings).map(|(source, naming)| Input {
        key: source.key,
        append: Vec::new(),
        revision: source.revision,
        output: naming.base().to_string_lossy().into_owned(),
        is_auto_format: naming.options().is_auto_format(),
    });
    Ok(inputs.collect())
}

/// One job for all of `sources`.
fn combine(sources: Vec<Source>, output: &Key) -> Result<Vec<Input>, Error> {
    let revision = sources.iter().map(|source| source.revision.as_str()).collect::<Vec<_>>().join(" ");
    let mut keys = sources.into_iter().map(|source| source.key);
    let Some(key) = keys.next() else { return Ok(Vec::new()) };
    Ok(vec![Input { key, append: keys.collect(), revision, output: output.to_string(), is_auto_format: false }])
}

fn name_texts(sources: Vec<Source>, output_prefix: &Key) -> Result<Vec<Input>, Error> {
    let names: Vec<_> = sources.iter().map(|source| Path::new(&source.key[source.name_start..])).collect();
    let paths = for_texts(Path::new(output_prefix.as_ref()), &names, "txt")?;
    let input = |(Source { key, revision, .. }, path): (Source, PathBuf)| Input {
        key,
        append: Vec::new(),
        revision,
        output: path.to_string_lossy().into_owned(),
        is_auto_format: false,
    };
    let inputs: Vec<_> = sources.into_iter().zip(paths).map(input).collect();
    let outputs: HashSet<_> = inputs.iter().map(|input| input.output.clone()).collect();
    match inputs.iter().find(|input| outputs.contains(&input.key)) {
        Some(input) => Err(over_input(input.key.as_ref())),
        None => Ok(inputs),
    }
}

fn applies_to(operation: Operation, name: &str) -> bool {
    Options::settings().find(|setting| setting.name == name).is_none_or(|setting| setting.applies_to(operation))
}

/// `/` and `.` stand for the whole store.
fn parse_prefix(store: &Store, text: &str) -> Result<Key, Error> {
    match text.strip_suffix('/').unwrap_or(text) {
        "" | "." => Ok(Key::default()),
        text => store.key(text),
    }
}

/// What is below the prefix `argument`, or else what has that key. As in the folders of `convert`,
/// hidden names and the outputs of an earlier run are left out.
async fn find<'a>(store: &Store, argument: &'a str, output_prefix: &Key) -> Result<Found<'a>, Error> {
    let prefix = parse_prefix(store, argument)?;
    let is_whole_store = prefix.as_ref().is_empty();
    let name_start = if is_whole_store { 0 } else { prefix.as_ref().len() + 1 };
    let holds_outputs = output_prefix.prefix_matches(&prefix) && *output_prefix != prefix;

    let mut entries = Vec::new();
    for entry in store.list(&prefix).await? {
        let name = entry.name.get(name_start..).unwrap_or_default();
        let is_hidden = name.split('/').any(|part| part.starts_with('.'));
        let is_output = holds_outputs && Path::new(&entry.name).starts_with(output_prefix.as_ref());
        // S3 lists the object that marks the prefix as a folder, too.
        let is_the_prefix = name.is_empty() && entry.object.is_ok();
        if !is_hidden && !is_output && !is_the_prefix && !is_folder_marker(store, &entry).await? {
            entries.push(entry);
        }
    }
    if entries.is_empty() && !is_whole_store && !argument.ends_with('/') {
        entries.extend(store.look_up(&prefix).await?);
        let name_start = argument.rfind('/').map_or(0, |slash| slash + 1);
        return Ok(Found { argument, entries, name_start });
    }
    Ok(Found { argument, entries, name_start })
}

/// Consoles mark a folder with an empty object `name/`, which is listed without its slash.
async fn is_folder_marker(store: &Store, entry: &Entry) -> Result<bool, Error> {
    match &entry.object {
        Ok(object) if object.size == 0 => Ok(store.look_up(&store.key(&entry.name)?).await?.is_none()),
        _ => Ok(false),
    }
}
