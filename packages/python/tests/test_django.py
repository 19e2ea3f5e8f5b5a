"""The fields, in a real Django that has no Pillow."""

import importlib.util
import io
import tempfile

import django
import glovebox
import pytest
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, models
from django.db.migrations.writer import MigrationWriter
from django.forms import modelform_factory
from django.http import JsonResponse
from django.test import Client, override_settings
from django.urls import path
from glovebox.django import ImageField, ImageFormField
from support import LOCKED, PHOTO

media = tempfile.TemporaryDirectory()
database = {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
settings.configure(DATABASES={"default": database}, MEDIA_ROOT=media.name, ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"])
django.setup()


class Profile(models.Model):
    width = models.IntegerField(null=True)
    avatar = ImageField(options={"format": "webp", "width": 32}, width_field="width", height_field="height")
    height = models.IntegerField(null=True)
    attachment = models.FileField(blank=True)

    class Meta:
        app_label = "people"


with connection.schema_editor() as editor:
    editor.create_model(Profile)
Form = modelform_factory(Profile, fields=["avatar"])


def upload(request):
    form = Form(request.POST, request.FILES)
    return JsonResponse({"id": form.save().pk} if form.is_valid() else form.errors.get_json_data())


urlpatterns = [path("", upload)]


def post(name, data):
    return Client().post("/", {"avatar": SimpleUploadedFile(name, data)}).json()


def assert_converted(key):
    profile = Profile.objects.get(pk=key)
    assert (profile.width, profile.height, profile.avatar.name[-5:]) == (32, 24, ".webp")
    with profile.avatar.open() as stored:
        assert stored.read() == glovebox.convert(PHOTO, format="webp", width=32).data


def test_there_is_no_pillow():
    assert importlib.util.find_spec("PIL") is None


@pytest.mark.parametrize("in_memory", [0, 1 << 24])
def test_a_form_stores_the_conversion_under_its_own_extension(in_memory):
    with override_settings(FILE_UPLOAD_MAX_MEMORY_SIZE=in_memory):
        assert_converted(post("me.html", PHOTO.read_bytes())["id"])


def test_a_bad_file_is_the_forms_error():
    files = {"invalid_image": b"<html><script></script>", "password": LOCKED.read_bytes(), "empty": b""}
    assert [post("me.jpg", data)["avatar"][0]["code"] for data in files.values()] == list(files)


def test_no_upload_is_stored_without_a_form_either():
    assert_converted(Profile.objects.create(avatar=ContentFile(PHOTO.read_bytes(), "me.jpg")).pk)
    profile = Profile()
    profile.avatar.save("me.jpg", io.BytesIO(PHOTO.read_bytes()))
    assert_converted(profile.pk)
    profile.avatar.delete()
    assert Profile.objects.filter(pk=profile.pk, width=None, height=None).exists()
    profile.attachment.save("page.html", ContentFile(PHOTO.read_bytes()))
    profile.avatar = profile.attachment
    profile.save()
    assert_converted(profile.pk)
    with pytest.raises(ValidationError):
        Profile.objects.create(avatar=ContentFile(b"text", "me.jpg"))
    with pytest.raises(ValidationError) as refused:
        Profile(avatar=ContentFile(b"text", "me.jpg"), width=1, height=1).full_clean()
    assert list(refused.value.error_dict) == ["avatar"]


def test_a_stored_picture_is_left_alone():
    profile = Profile.objects.get(pk=post("me.jpg", PHOTO.read_bytes())["id"])
    name = profile.avatar.name
    assert Form({}, {}, instance=profile).save().avatar.name == name
    assert_converted(profile.pk)


def test_a_migration_can_hold_the_field():
    code, _ = MigrationWriter.serialize(Profile._meta.get_field("avatar"))
    assert code.startswith("glovebox.django.ImageField(") and "'format': 'webp'" in code


def test_options_that_do_not_fit_the_file_are_its_fault_and_wrong_ones_are_not():
    with pytest.raises(ValidationError):
        ImageFormField(options={"pages": 2}).clean(SimpleUploadedFile("me.jpg", PHOTO.read_bytes()))
    with pytest.raises(glovebox.UsageError):
        ImageFormField(options={"width": 0}).clean(SimpleUploadedFile("me.jpg", PHOTO.read_bytes()))
