import pytest
from django.core.files.base import ContentFile

from storefront.storage.database import DatabaseStorage

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("size", [0, 1, 100, 256])
def test_a_file_in_the_database_comes_back_whole(size, monkeypatch):
    monkeypatch.setattr("storefront.storage.database.CHUNK_BYTES", 100)
    storage, content = DatabaseStorage(), bytes(range(size))
    storage.save("a/file", ContentFile(content))
    assert storage.save("a/file", ContentFile(b"another")) != "a/file"
    with storage.open("a/file") as file:
        assert (file.read(), storage.size("a/file")) == (content, size)


def test_folders_are_listed_and_a_deleted_file_is_missing():
    storage = DatabaseStorage()
    for name in ("a/one", "a/b/two", "a/b/three", "ab/four"):
        storage.save(name, ContentFile(b"x"))
    assert storage.listdir("a") == (["b"], ["one"])
    assert storage.listdir("") == (["a", "ab"], [])
    storage.delete("a/one")
    for ask in (storage.open, storage.size):
        with pytest.raises(FileNotFoundError):
            ask("a/one")
