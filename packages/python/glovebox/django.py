"""Fields that store what glovebox made of an upload, and never the upload. They need no Pillow."""

from __future__ import annotations

from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.core.files.base import File
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import models
from django.db.models.fields.files import FieldFile
from django.utils.translation import gettext_lazy

import glovebox

__all__ = ["ConvertedFile", "ImageField", "ImageFormField"]

# The first is Django's own sentence, so that its translations apply.
MESSAGES = {
    "invalid_image": gettext_lazy(
        "Upload a valid image. The file you uploaded was either not an image or a corrupted image."
    ),
    "limit": gettext_lazy("The file is too large to convert."),
    "password": gettext_lazy("The file is protected by a password."),
}


class ConvertedFile(SimpleUploadedFile):
    """An upload after its conversion. `result` has the size, the warnings and the rest."""

    def __init__(self, name: str, result: glovebox.Converted, options: glovebox.ConvertOptions) -> None:
        super().__init__(with_extension(name, result), result.data, result.media_type)
        self.result = result
        self.options = options


def with_extension(name: str, result: glovebox.Converted) -> str:
    """The uploader's own could have a web server take the file for a page."""
    return f"{name.removesuffix(PurePosixPath(name).suffix) or 'upload'}.{result.extension}"


def converted(file: File[Any], options: glovebox.ConvertOptions) -> ConvertedFile:
    """A fault of the file's is a ValidationError. One of the options' or the machine's stays glovebox's error."""
    if isinstance(file, ConvertedFile) and file.options == options:
        return file
    try:
        result = glovebox.convert(file, **options)
    except glovebox.Error as error:
        if error.transient:
            raise
        if error.kind == "usage":
            # Options that merely do not fit this file, such as a crop beyond its edge, get as far as reading an empty one.
            with suppress(glovebox.UnsupportedError):
                glovebox.convert(b"", **options)
        code = error.kind if error.kind in MESSAGES else "invalid_image"
        raise ValidationError(MESSAGES[code], code=code) from error
    if len(result.outputs) > 1:
        raise glovebox.UsageError("a field holds one file, and its options make several")
    name = getattr(file, "name", None)
    return ConvertedFile(name if isinstance(name, str) else "", result, options)


class ImageFormField(forms.FileField):
    """Cleans an upload to a `ConvertedFile`. `options` are those of `glovebox.convert`."""

    def __init__(self, *, options: glovebox.ConvertOptions | None = None, **kwargs: Any) -> None:
        self.options = options or {}
        super().__init__(**kwargs)

    def to_python(self, data: File[Any] | None) -> File[Any] | None:
        file = super().to_python(data)
        if file is None:
            return None
        try:
            # The name is checked again, with its new extension.
            return super().to_python(converted(file, self.options))
        except ValidationError as error:
            if error.code not in self.error_messages or error.code not in MESSAGES:
                raise
            raise ValidationError(self.error_messages[error.code], code=error.code) from error


class ImageFieldFile(FieldFile):
    field: ImageField

    def save(self, name: str, content: File[Any], save: bool = True) -> None:
        """Every file on its way to the storage passes here, with a form or without."""
        file = converted(content, self.field.options)
        self.field.note_size(self.instance, file.result.width, file.result.height)
        super().save(with_extension(name, file.result), file, save)


class ImageField(models.FileField):
    """Stands in for Django's ImageField. `options` are those of `glovebox.convert`."""

    attr_class = ImageFieldFile

    def __init__(
        self,
        *args: Any,
        options: glovebox.ConvertOptions | None = None,
        width_field: str | None = None,
        height_field: str | None = None,
        **kwargs: Any,
    ) -> None:
        self.options = options or {}
        self.width_field = width_field
        self.height_field = height_field
        super().__init__(*args, **kwargs)

    def deconstruct(self) -> Any:
        name, path, args, kwargs = super().deconstruct()
        own = {"options": self.options, "width_field": self.width_field, "height_field": self.height_field}
        return name, path, args, {**kwargs, **{key: value for key, value in own.items() if value}}

    def formfield(self, *args: Any, **kwargs: Any) -> Any:
        return super().formfield(*args, **{"form_class": ImageFormField, "options": self.options, **kwargs})

    def contribute_to_class(self, cls: type[models.Model], name: str, *args: Any, **kwargs: Any) -> None:
        super().contribute_to_class(cls, name, *args, **kwargs)
        if not cls._meta.abstract:
            # Before any column's value is read, so that the size is saved wherever its fields stand. With no
            # sender, it also hears of proxies and of models that inherit.
            models.signals.pre_save.connect(self.before_save)

    def before_save(self, instance: models.Model, **_: object) -> None:
        if isinstance(instance, self.model) and self.attname not in instance.get_deferred_fields():
            self.convert_new(instance)

    def clean(self, value: Any, model_instance: models.Model | None) -> Any:
        value = super().clean(value, model_instance)
        if model_instance is None:
            return value
        self.convert_new(model_instance)
        return getattr(model_instance, self.attname)

    def convert_new(self, instance: models.Model) -> None:
        value = getattr(instance, self.attname)
        if not value:
            self.note_size(instance, None, None)
        # What another kind of field has stored is an upload still.
        elif not (isinstance(value, ImageFieldFile) and value._committed):  # type: ignore[attr-defined]
            file = converted(value.file, self.options)
            setattr(instance, self.attname, file)
            self.note_size(instance, file.result.width, file.result.height)

    def note_size(self, instance: models.Model, width: int | None, height: int | None) -> None:
        for name, side in (self.width_field, width), (self.height_field, height):
            if name:
                setattr(instance, name, side)
