// A file that was chosen, and may be saved again before it is imported. Chromium then refuses to
// read it, which looks like a failure of the network. Other browsers may read the new content.

const SAMPLE_BYTES = 1 << 20;

export class FileChanged extends Error {}

/** Null if it cannot be read. @param {File} file */
const sampleOf = (file) => new Blob([file.slice(0, SAMPLE_BYTES), file.slice(-SAMPLE_BYTES)])
  .arrayBuffer().then((bytes) => new Uint8Array(bytes), () => null);

/** @typedef {ReturnType<typeof chosenFile>} ChosenFile */

/** @param {File} file */
export function chosenFile(file) {
  const first = sampleOf(file);
  return {
    file,
    /** Throws FileChanged unless both ends of the file are as they were. */
    async check() {
      const [before, now] = [await first, await sampleOf(file)];
      if (!before || now?.length !== before.length || now.some((byte, at) => byte !== before[at])) {
        throw new FileChanged();
      }
    },
  };
}
