"""What an index must hold, kept in plain dictionaries."""

import json
import lzma
from dataclasses import asdict, dataclass, field


@dataclass
class Model:
    schema: dict
    # By key, with their unstored fields, and with those that are soft-deleted.
    documents: dict = field(default_factory=dict)
    soft_deleted: list = field(default_factory=list)
    checkpoints: dict = field(default_factory=dict)

    @classmethod
    def load(cls, path):
        return cls(**json.loads(lzma.decompress(path.read_bytes())))

    def save(self, path):
        path.write_bytes(lzma.compress(json.dumps(asdict(self), indent=1).encode()))

    @property
    def fields(self):
        return self.schema["fields"]

    def visible(self):
        return [each for key, each in self.documents.items() if key not in self.soft_deleted]

    def stored_part(self, document):
        unstored = [name for name, options in self.fields.items() if options.get("stored") is False]
        return {name: value for name, value in document.items() if name not in unstored}

    def apply(self, operations):
        for operation in operations:
            ((name, operand),) = operation.items()
            getattr(self, name)(operand)

    def upsert(self, document):
        self.delete(document["id"])
        self.documents[document["id"]] = dict(document)

    def update(self, changes):
        merged = self.documents[changes["id"]] | changes
        unset = [name for name, value in changes.items() if value is None]
        self.documents[changes["id"]] = {name: merged[name] for name in merged if name not in unset}

    def delete(self, key):
        self.documents.pop(key, None)
        self.undelete(key)

    def soft_delete(self, key):
        self.soft_deleted.append(key)

    def undelete(self, key):
        self.soft_deleted = [each for each in self.soft_deleted if each != key]
