// The limits of io/base/limits.h that the client must keep itself. Past them the daemon would end
// a whole transaction or connection, where the client can refuse one document or call.

export const KIB = 1024;
export const MIB = 1024 * KIB;

export const MAX_DOCUMENT_BYTES = 200 * MIB;
export const MAX_DOCUMENT_DEPTH = 128;
export const MAX_DOCUMENT_VALUES = 8 * MIB;
export const MAX_MESSAGE_BYTES = 208 * MIB;
export const MAX_SEARCH_MESSAGE_BYTES = MIB;

/** No integer column holds more, so a larger `number` is a float, and has lost nothing. */
export const LARGEST_INTEGER = 2 ** 64;
