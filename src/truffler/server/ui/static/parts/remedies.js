// The library words its remedies for the command line. These are the same for someone with only these pages.

const REMEDIES = [
  [/--ocr needs the Tesseract program.*/, "Reading scans needs the Tesseract program. Ask the server’s admin for it."],
  [/\b([Uu])se --ocr[^.]*/, "$1pload it with “Read scanned pages and pictures” ticked"],
  [/give it to `truffler add`/, "upload it"],
  [/Pass --allow-private/, "Have the server started with --allow-private"],
  [/ or a --query/, ""],
  [/\b([Gg])ive [\w ]*--seed[^.]*/, "$1ive another address to start from"],
  [/leave --example out/, "leave them out"],
  [/Pick one with --sense/, "Add a word to the topic that tells which you mean"],
  [/Give your address with --contact or in \w+/, "Give your e-mail address under “Search engine and contact”"],
  [/^--example needs/, "An example page needs"],
  [/^--not needs/, "What you do not mean needs"],
  [/^--search-engine needs/, "A search engine needs"],
  [/^--bookmarks needs/, "Starting from bookmarks needs"],
  [/^--deep (needs|has)/, "Using search forms $1"],
  [/^--services needs/, "Looking for web services needs"],
  [/: truffler crawl "coral reefs".*/, "."],
  [/(With no topic, )--scope web would never end.*/, "$1a crawl of the whole web would never end. Give it a limit."],
  [/within --scope domain/, "of the starting sites"],
  [/within --scope web/, "to which links lead"],
  [/\b([Tt])he seed /, "$1he starting point "],
  [/No other seed /, "No other starting point "],
  [/reword it or give --literal/, "choose “Change the topic”"],
  [/`topic --allow` and `mark --clear` take them back/, "“Crawl further” and the thumbs take them back"],
  [/Put yours in the environment as/, "Ask the server’s admin to set"],
  [/Name its topic's with --label/, "Enter the topic’s under “Label to measure”"],
  [/: give words, --input and --output, or --like FILE/, ", in words"],
  [/upload it so that it replaces the old one/, "upload it with “Replace documents of the same name” ticked"],
  [/To install it, run: .*/, "Ask the server’s admin to install it."],
  [/Give it again with --(judge|url-filter).*/, "A server runs no plug-ins, so only its owner’s program can fetch more."],
  [/Give a smaller -k/, "Ask for fewer clusters"],
  [/Leave out --label/, "Leave “Label to measure” empty"],
  [/Give it one with `truffler topic`[^.]*/, "Start a crawl to give it one"],
  [/Run `truffler classify` first[^.]*/, "Give the collection a tree under “Concepts” first"],
  [/with `truffler mark`/, "with a thumb up"],
  [/Run `truffler check`/, "Ask the server’s admin to run `truffler check`"],
];

/** Advice that has no counterpart here is left out, unless it is for an admin. The cause always stays. */
export function forBrowsers(message) {
  const reworded = REMEDIES.reduce((text, [pattern, words]) => text.replace(pattern, words), message);
  const [cause, ...advice] = reworded.split(/(?<=\.) (?=[A-Z`])/);
  const fits = (sentence) => !/ --?[a-z]|[`:] ?truffler /.test(sentence) || /server/.test(sentence);
  return [cause, ...advice.filter(fits)].join(" ");
}
