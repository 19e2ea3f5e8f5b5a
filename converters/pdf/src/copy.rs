//! Copies hayro's objects, decrypted, into a new lopdf document, in which they can be changed.

use std::cell::OnceCell;
use std::collections::HashMap;

use glovebox_worker::Reader;
use hayro::hayro_syntax::object::{self as theirs, Dict, MaybeRef, ObjRef};
use hayro::hayro_syntax::xref::XRef;
use hayro::kurbo::Rect;
use lopdf::{Dictionary, Document, Object, ObjectId, Stream, StringFormat, dictionary};

use super::layers::{self, Layers};
use super::object::{self, Identity};
use super::skeleton;

/// What a copy is for, which decides what it can do without.
pub(super) enum Purpose {
    /// References to pages are cut, since they would bring the whole file. Rules on layers are decided.
    Drawing,
    /// References to pages are cut. It is made from a skeleton whose streams get their data from this upload.
    Filling(Reader),
    /// Streams lose their data, unless it is metadata.
    Structure,
}

pub(super) struct Copier<'a> {
    xref: &'a XRef,
    purpose: Purpose,
    document: Document,
    numbers: HashMap<ObjRef, ObjectId>,
    /// Objects that have a new number but no copy yet. A chain of them can be too long to recurse down.
    pending: Vec<(ObjRef, ObjectId)>,
    replacements: HashMap<Identity, Object>,
    layers: OnceCell<Layers<'a>>,
}

impl<'a> Copier<'a> {
    pub fn new(xref: &'a XRef, purpose: Purpose) -> Self {
        let (numbers, pending, replacements, layers) = Default::default();
        Self { xref, purpose, document: Document::with_version("1.7"), numbers, pending, replacements, layers }
    }

    /// From now on, the dictionary `original`, or its stream, is copied as `replacement`.
    pub fn replace(&mut self, original: &Dict, replacement: impl Into<Object>) {
        self.replacements.insert(object::identity(original), replacement.into());
    }

    /// Adds an object of our own, and returns a reference to it.
    pub fn add(&mut self, object: impl Into<Object>) -> Object {
        self.document.add_object(object).into()
    }

    /// A copy of one entry; null if it is missing.
    pub fn entry(&mut self, dict: &Dict<'a>, key: impl AsRef<[u8]>) -> Object {
        dict.get_raw(key).map_or(Object::Null, |value| self.value(value))
    }

    pub fn dictionary(&mut self, dict: &Dict<'a>) -> Dictionary {
        self.entries(dict, |_| true)
    }

    /// A copy of the entries whose keys are `wanted`.
    pub fn entries(&mut self, dict: &Dict<'a>, wanted: impl Fn(&[u8]) -> bool) -> Dictionary {
        dict.entries().filter(|(key, _)| wanted(key)).map(|(key, value)| (key.to_vec(), self.value(value))).collect()
    }

    /// A copy of a stream, or what replaces it.
    pub fn stream(&mut self, stream: &theirs::Stream<'a>) -> Stream {
        if let Some(Object::Stream(replacement)) = self.replacements.get(&object::identity(stream.dict())) {
            return replacement.clone();
        }
        let data = match &mut self.purpose {
            Purpose::Filling(input) => skeleton::data(stream, input).unwrap_or_default(),
            Purpose::Structure if object::name(stream.dict(), "Type") != "Metadata" => Vec::new(),
            Purpose::Structure | Purpose::Drawing => stream.raw_data().into_owned(),
        };
        Stream::new(self.entries(stream.dict(), |key| key != b"Length"), data)
    }

    fn value(&mut self, value: MaybeRef<theirs::Object<'a>>) -> Object {
        match value {
            MaybeRef::NotRef(theirs::Object::Dict(dict)) if self.decides(&dict) => {
                let decided = self.decided(&dict);
                self.add(decided)
            }
            MaybeRef::NotRef(object) => self.object(&object),
            MaybeRef::Ref(reference) => Object::Reference(*self.numbers.entry(reference).or_insert_with(|| {
                let id = self.document.new_object_id();
                self.pending.push((reference, id));
                id
            })),
        }
    }

    fn object(&mut self, object: &theirs::Object<'a>) -> Object {
        let original = theirs::dict_or_stream(object).map(|(dict, _)| object::identity(dict));
        if let Some(replacement) = original.and_then(|original| self.replacements.get(&original)) {
            return replacement.clone();
        }
        let cuts_pages = !matches!(self.purpose, Purpose::Structure);
        match object {
            theirs::Object::Null(_) => Object::Null,
            theirs::Object::Boolean(value) => Object::Boolean(*value),
            theirs::Object::Number(number) if number.as_f64().fract() == 0.0 => Object::Integer(number.as_i64()),
            theirs::Object::Number(number) => Object::Real(number.as_f64()),
            theirs::Object::String(string) => Object::String(string.as_bytes().to_vec(), StringFormat::Hexadecimal),
            theirs::Object::Name(name) => Object::Name(name.to_vec()),
            theirs::Object::Dict(dict) if cuts_pages && object::name(dict, "Type") == "Page" => Object::Null,
            theirs::Object::Dict(dict) if self.decides(dict) => self.decided(dict).into(),
            theirs::Object::Dict(dict) => self.dictionary(dict).into(),
            theirs::Object::Array(array) => Object::Array(array.raw_iter().map(|item| self.value(item)).collect()),
            theirs::Object::Stream(stream) => self.stream(stream).into(),
        }
    }

    fn decides(&self, dict: &Dict) -> bool {
        matches!(self.purpose, Purpose::Drawing) && layers::is_rule(dict)
    }

    /// A rule on layers with the same outcome as `rule`: it asks that a new layer, which is on, be on or off.
    fn decided(&mut self, rule: &Dict<'a>) -> Dictionary {
        let shows = self.layers.get_or_init(|| Layers::new(self.xref)).shows(rule);
        let layer = self.add(dictionary! { "Type" => "OCG" });
        dictionary! { "Type" => "OCMD", "OCGs" => vec![layer], "P" => if shows { "AllOn" } else { "AllOff" } }
    }

    /// The document with this catalog, and all that the copies refer to.
    pub fn finish(mut self, catalog: Dictionary) -> Document {
        while let Some((reference, id)) = self.pending.pop() {
            // What is lost from the file stays lost, so that the survey finds it.
            let copy = self.xref.get(reference.into()).map(|object| self.object(&object));
            self.document.objects.extend(copy.map(|copy| (id, copy)));
        }
        let root = self.add(catalog);
        self.document.trailer.set("Root", root);
        self.document
    }
}

pub(super) fn rectangle(rect: Rect) -> Vec<Object> {
    [rect.x0, rect.y0, rect.x1, rect.y1].map(Object::Real).into()
}
