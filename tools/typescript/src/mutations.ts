// The ways to stage a change, which a client and a transaction share.
import type { Kind } from "./batches";
import { RejectedError } from "./errors";
import type { DocumentMutationResult, Filter, Key, Operation, Source, Update } from "./types";

/**
 * Nothing shows before a commit. A call for one item throws a RejectedError if it is refused; a
 * call for many reports each refusal in its result.
 */
export abstract class Mutations<D extends object> {
  /** Inserts, or replaces the whole document. */
  upsertDocument(document: D): Promise<void> {
    return this.#stageOne(document, "upsert");
  }

  upsertDocuments(documents: Source<D>): Promise<DocumentMutationResult> {
    return this.stageAll(documents, "upsert");
  }

  /** Inserts. A key that is live is refused. */
  addDocument(document: D): Promise<void> {
    return this.#stageOne(document, "add");
  }

  addDocuments(documents: Source<D>): Promise<DocumentMutationResult> {
    return this.stageAll(documents, "add");
  }

  /** Takes the key and the members to change. A key that is missing is refused. */
  updateDocument(update: Update<D>): Promise<void> {
    return this.#stageOne(update, "update");
  }

  updateDocuments(updates: Source<Update<D>>): Promise<DocumentMutationResult> {
    return this.stageAll(updates, "update");
  }

  /** A key that is missing is accepted. */
  deleteDocument(key: Key): Promise<void> {
    return this.#stageOne(key, "delete");
  }

  deleteDocuments(keys: Source<Key> & object): Promise<DocumentMutationResult> {
    return this.stageAll(keys, "delete");
  }

  /** Hides a document, until it is undeleted or its retention period ends. */
  softDeleteDocument(key: Key): Promise<void> {
    return this.#stageOne(key, "softDelete");
  }

  softDeleteDocuments(keys: Source<Key> & object): Promise<DocumentMutationResult> {
    return this.stageAll(keys, "softDelete");
  }

  undeleteDocument(key: Key): Promise<void> {
    return this.#stageOne(key, "undelete");
  }

  undeleteDocuments(keys: Source<Key> & object): Promise<DocumentMutationResult> {
    return this.stageAll(keys, "undelete");
  }

  /** It must come before any upsert, add, update or undelete of its transaction. */
  deleteWhere(filter: Filter): Promise<void> {
    return this.#stageOne(filter, "deleteWhere");
  }

  softDeleteWhere(filter: Filter): Promise<void> {
    return this.#stageOne(filter, "softDeleteWhere");
  }

  /** Operations of mixed kinds, in order. */
  stage(operations: Source<Operation<D>>): Promise<DocumentMutationResult> {
    return this.stageAll(operations);
  }

  /** @internal */
  abstract stageAll(source: unknown, kind?: Kind): Promise<DocumentMutationResult>;

  async #stageOne(value: unknown, kind: Kind): Promise<void> {
    const { errors } = await this.stageAll([value], kind);
    if (errors[0]) {
      throw new RejectedError(errors[0].error, errors);
    }
  }
}
