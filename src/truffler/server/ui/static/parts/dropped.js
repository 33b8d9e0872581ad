// The files in what was dropped on the page, through any depth of folders. Each is `{file, path}`.

export async function droppedFiles(transfer) {
  // The list of items is emptied as soon as the event's handler yields.
  const items = [...transfer.items]
    .filter((item) => item.kind === "file")
    .map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const found = await Promise.all(items.map(([entry, file]) => (entry ? walk(entry) : { file, path: file.name })));
  return found.flat();
}

export const pickedFiles = (files) => files.map((file) => ({ file, path: file.webkitRelativePath || file.name }));

/** What a file manager would not show: `.git`, `.DS_Store` and their kind, inside a folder. */
export const isHidden = ({ path }) => /\/(\.|(Thumbs\.db|desktop\.ini)$)/.test(path);

async function walk(entry) {
  if (entry.isFile)
    return [{ file: await new Promise((...ends) => entry.file(...ends)), path: entry.fullPath.slice(1) }];
  const reader = entry.createReader();
  const found = [];
  // A folder is listed a hundred entries at a time.
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length;) {
    for (const child of batch) found.push(await walk(child));
  }
  return found.flat();
}
