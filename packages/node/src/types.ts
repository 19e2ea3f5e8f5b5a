// Written by scripts/package-types from the table of options and the types of the results. Do not edit it.

export type ActiveContent = 'javascript' | 'open_action' | 'launch' | 'attachments' | 'xfa' | 'forms' | 'submit' | 'links' | 'media' | 'macros' | 'embedded_objects';
export type ErrorKind = 'unsupported' | 'corrupt' | 'password' | 'usage' | 'limit' | 'violation' | 'crash' | 'sandbox' | 'io' | 'busy' | 'cancelled' | 'interrupted';
export type Format = 'jpeg' | 'png' | 'webp' | 'gif' | 'avif' | 'pdf' | 'tiff' | 'bmp' | 'ico' | 'heic' | 'jxl' | 'svg' | 'docx' | 'xlsx' | 'pptx' | 'doc' | 'xls' | 'ppt' | 'odt' | 'ods' | 'odp' | 'rtf' | 'epub' | 'mp4' | 'mov' | 'webm' | 'mkv';
export type Helper = 'libreoffice' | 'ffmpeg' | 'tesseract';
export type Removed = 'scripts' | 'actions' | 'attachments' | 'forms' | 'links' | 'bookmarks' | 'signatures' | 'encryption' | 'media' | 'comments' | 'layers' | 'tags' | 'hidden_text';
export type WarningKind = 'repaired' | 'font_substituted' | 'profile_ignored' | 'not_drawn' | 'no_text' | 'hidden_text' | 'removed' | 'partial' | 'still' | 'option_ignored';

/** What a file's headers say. */
export interface Facts {
  /** Whether the pixels have an alpha channel. */
  alpha: boolean;
  /** When a photo was taken: `2024-05-17T09:30:00`, followed by its UTC offset if known. */
  captured: string | null;
  /** The copyright notice. */
  copyright: string | null;
  /** Pixels to the inch, if the file states a resolution that means something. */
  dpi: number | null;
  /** A video's length, in seconds. */
  duration: number | null;
  /** The format, found from content alone. */
  format: Format;
  /** Frames of an animation; 1 for anything else. */
  frames: number;
  /** Measured as the width is. */
  height: number;
  /** More about an office document. */
  office: OfficeFacts | null;
  /** Pages of a document or TIFF, or pictures in a HEIC; 1 for anything else. An office document that has not been laid out has the number of its slides, or else 0. */
  pages: number;
  /** More about a PDF; only `inspect` gives it. */
  pdf: PdfFacts | null;
  /** Upright, in pixels; for a document, of page 1 in points. 0 for an office document that has not been laid out. */
  width: number;
}

/** The result of `inspect`. */
export interface Inspected {
  /** Whether the pixels have an alpha channel. */
  alpha: boolean;
  /** When a photo was taken: `2024-05-17T09:30:00`, followed by its UTC offset if known. */
  captured: string | null;
  /** The copyright notice. */
  copyright: string | null;
  /** Pixels to the inch, if the file states a resolution that means something. */
  dpi: number | null;
  /** A video's length, in seconds. */
  duration: number | null;
  /** The format, found from content alone. */
  format: Format;
  /** Frames of an animation; 1 for anything else. */
  frames: number;
  /** Measured as the width is. */
  height: number;
  /** More about an office document. */
  office: OfficeFacts | null;
  /** Pages of a document or TIFF, or pictures in a HEIC; 1 for anything else. An office document that has not been laid out has the number of its slides, or else 0. */
  pages: number;
  /** More about a PDF; only `inspect` gives it. */
  pdf: PdfFacts | null;
  /** Upright, in pixels; for a document, of page 1 in points. 0 for an office document that has not been laid out. */
  width: number;
  /** The helpers that ran. */
  helpers: Helper[];
  /** What is wrong with it, short of failure. */
  warnings: JobWarning[];
}

/** An office document's metadata and active content. */
export interface OfficeFacts {
  /** Which of `macros`, `embedded_objects` and `links` it holds. */
  active: ActiveContent[];
  /** Who wrote it. */
  author: string | null;
  /** The document's title. */
  title: string | null;
}

/** The words of one page, in reading order. */
export interface Page {
  /** Upright, in points. */
  height: number;
  /** Counted from 1. */
  page: number;
  /** The words, with spaces between them and a newline after each line. A word that is hyphenated at the end of a line is whole, on the line where it starts. An office document has tabs between a table's cells. */
  text: string;
  /** Upright, in points. */
  width: number;
  /** Empty if the page has no text. */
  words: Word[];
}

/** Neighbouring pages of one size. */
export interface PageSize {
  /** The first of them, counted from 1. */
  first: number;
  /** Upright, in points. */
  height: number;
  /** The last of them. */
  last: number;
  /** Upright, in points. */
  width: number;
}

/** A PDF's version, pages, metadata and active content. */
export interface PdfFacts {
  /** What it holds besides pages, each kind once. */
  active: ActiveContent[];
  /** Who wrote it. */
  author: string | null;
  /** When it was made: `2024-05-17T09:30:00`, followed by its UTC offset if known. */
  created: string | null;
  /** Whether the file is encrypted, even if with an empty password. */
  encrypted: boolean;
  /** When it was last changed, in the same form. */
  modified: string | null;
  /** The size of each page, in order, with equal neighbours as one entry. */
  pageSizes: PageSize[];
  /** The program that wrote the file. */
  producer: string | null;
  /** The document's title. */
  title: string | null;
  /** Such as `1.7`. */
  version: string;
}

/** Stand-ins to show while a picture loads. */
export interface Placeholders {
  /** A BlurHash. */
  blurhash: string;
  /** The dominant colour, as `#rrggbb`. */
  dominant: string;
  /** A ThumbHash, in base64. */
  thumbhash: string;
}

/** Something that a successful job's user may want to know. */
export interface JobWarning {
  /** What kind of thing. */
  kind: WarningKind;
  /** One line, safe for a terminal or a log. */
  message: string;
}

/** A word and its box, in points from the top left corner of the upright page. */
export interface Word {
  /** Its height. */
  height: number;
  /** Whether some or all of it cannot be seen on the page. */
  hidden: boolean;
  /** Present if it ends a line with a hyphen, and the next word is the rest of it. */
  hyphen: 'soft' | 'hard' | null;
  /** The word's line on the page, in reading order from 0. */
  line: number;
  /** Its direction, in clockwise quarter turns from left-to-right: 1 runs down the page. */
  quarterTurns: number;
  /** The word, without white space or control characters. */
  text: string;
  /** Its width. */
  width: number;
  /** The box's left edge. */
  x: number;
  /** Its top edge. */
  y: number;
}

/** The options that one of several outputs can have of its own. */
export interface Variant {
  /** The width of the box to fit, in pixels */
  width?: number | undefined;
  /** The height of the box to fit, in pixels */
  height?: number | undefined;
  /** How the picture meets a box that has both sides (default: inside) */
  fit?: 'inside' | 'cover' | 'contain' | 'fill' | undefined;
  /** Let inside and contain enlarge a raster picture */
  enlarge?: boolean | undefined;
  /** Keep cover and fill from enlarging a raster picture: the box shrinks, and keeps its shape */
  noEnlarge?: boolean | undefined;
  /** The point that cover keeps in view, as fractions of width and height: 0.5,0.3 */
  focus?: readonly [number, number] | string | undefined;
  /** The part to keep, in pixels, after rotate and flip and before fitting */
  crop?: readonly [number, number, number, number] | string | undefined;
  /** Cut off the borders that have the colour of the top left corner */
  trim?: boolean | undefined;
  /** Turn the upright picture clockwise */
  rotate?: number | undefined;
  /** Mirror the picture, after rotate */
  flip?: 'none' | 'horizontal' | 'vertical' | 'both' | undefined;
  /** The colour behind the picture and in padding: white, #rgb, #rrggbb or #rrggbbaa */
  background?: string | undefined;
  /** Take the colour out of the picture */
  greyscale?: boolean | undefined;
  /** Blur the picture; the sigma is in the output's pixels */
  blur?: number | undefined;
  /** Sharpen the picture; a greater sigma works on coarser detail (default: 1) */
  sharpen?: boolean | number | undefined;
  /** Lay this watermark on the picture: one of the operator's by its name or, for the command, a file */
  watermark?: string | undefined;
  /** Where the watermark goes (default: southeast) */
  watermarkPosition?: 'northwest' | 'north' | 'northeast' | 'west' | 'center' | 'east' | 'southwest' | 'south' | 'southeast' | 'tile' | undefined;
  /** The share of the output's width and height that it fits in; 0 keeps its own size (default: 0.25) */
  watermarkScale?: number | undefined;
  /** How much it covers, from 0 to 1 (default: 1) */
  watermarkOpacity?: number | undefined;
  /** Its distance from the edges, or between tiles: pixels, or below 1 a share of the side (default: 2% of the shorter side) */
  watermarkMargin?: number | readonly [number, number] | string | undefined;
  /** The quality of a lossy format (default: 80) */
  quality?: number | undefined;
  /** From 0, the fastest, to 9, the smallest files (default: 4) */
  effort?: number | undefined;
  /** Write WebP or PDF without loss */
  lossless?: boolean | undefined;
  /** Write progressive JPEG */
  progressive?: boolean | undefined;
  /** Reduce a PNG to 256 colours, or to fewer below quality 80 */
  palette?: boolean | undefined;
  /** Put each page of a PDF on this paper, upright or sideways as suits it */
  paper?: 'a4' | 'letter' | undefined;
  /** The colour space; p3 keeps wide gamut, except in GIF (default: srgb) */
  gamut?: 'srgb' | 'p3' | undefined;
  /** Lower the quality until each file is no larger, such as 100kB */
  maxBytes?: number | string | undefined;
  /** The output format; auto leaves it to the picture */
  format?: 'jpeg' | 'png' | 'webp' | 'gif' | 'avif' | 'pdf' | 'auto' | undefined;
  /** What cover keeps, or where contain puts the picture; smart looks for the subject (default: center) */
  gravity?: 'northwest' | 'north' | 'northeast' | 'west' | 'center' | 'east' | 'southwest' | 'south' | 'southeast' | 'smart' | undefined;
  /** Make a still of an animation's first frame */
  firstFrame?: boolean | undefined;
}

/** The options of `convert`. A call can only lower a limit. */
export interface ConvertOptions {
  /** The width of the box to fit, in pixels */
  width?: number | undefined;
  /** The height of the box to fit, in pixels */
  height?: number | undefined;
  /** How the picture meets a box that has both sides (default: inside) */
  fit?: 'inside' | 'cover' | 'contain' | 'fill' | undefined;
  /** Let inside and contain enlarge a raster picture */
  enlarge?: boolean | undefined;
  /** Keep cover and fill from enlarging a raster picture: the box shrinks, and keeps its shape */
  noEnlarge?: boolean | undefined;
  /** The point that cover keeps in view, as fractions of width and height: 0.5,0.3 */
  focus?: readonly [number, number] | string | undefined;
  /** The part to keep, in pixels, after rotate and flip and before fitting */
  crop?: readonly [number, number, number, number] | string | undefined;
  /** Cut off the borders that have the colour of the top left corner */
  trim?: boolean | undefined;
  /** Turn the upright picture clockwise */
  rotate?: number | undefined;
  /** Mirror the picture, after rotate */
  flip?: 'none' | 'horizontal' | 'vertical' | 'both' | undefined;
  /** The colour behind the picture and in padding: white, #rgb, #rrggbb or #rrggbbaa */
  background?: string | undefined;
  /** Take the colour out of the picture */
  greyscale?: boolean | undefined;
  /** Blur the picture; the sigma is in the output's pixels */
  blur?: number | undefined;
  /** Sharpen the picture; a greater sigma works on coarser detail (default: 1) */
  sharpen?: boolean | number | undefined;
  /** Lay this watermark on the picture: one of the operator's by its name or, for the command, a file */
  watermark?: string | undefined;
  /** Where the watermark goes (default: southeast) */
  watermarkPosition?: 'northwest' | 'north' | 'northeast' | 'west' | 'center' | 'east' | 'southwest' | 'south' | 'southeast' | 'tile' | undefined;
  /** The share of the output's width and height that it fits in; 0 keeps its own size (default: 0.25) */
  watermarkScale?: number | undefined;
  /** How much it covers, from 0 to 1 (default: 1) */
  watermarkOpacity?: number | undefined;
  /** Its distance from the edges, or between tiles: pixels, or below 1 a share of the side (default: 2% of the shorter side) */
  watermarkMargin?: number | readonly [number, number] | string | undefined;
  /** The quality of a lossy format (default: 80) */
  quality?: number | undefined;
  /** From 0, the fastest, to 9, the smallest files (default: 4) */
  effort?: number | undefined;
  /** Write WebP or PDF without loss */
  lossless?: boolean | undefined;
  /** Write progressive JPEG */
  progressive?: boolean | undefined;
  /** Reduce a PNG to 256 colours, or to fewer below quality 80 */
  palette?: boolean | undefined;
  /** Put each page of a PDF on this paper, upright or sideways as suits it */
  paper?: 'a4' | 'letter' | undefined;
  /** The colour space; p3 keeps wide gamut, except in GIF (default: srgb) */
  gamut?: 'srgb' | 'p3' | undefined;
  /** Lower the quality until each file is no larger, such as 100kB */
  maxBytes?: number | string | undefined;
  /** The output format; auto leaves it to the picture */
  format?: 'jpeg' | 'png' | 'webp' | 'gif' | 'avif' | 'pdf' | 'auto' | undefined;
  /** What cover keeps, or where contain puts the picture; smart looks for the subject (default: center) */
  gravity?: 'northwest' | 'north' | 'northeast' | 'west' | 'center' | 'east' | 'southwest' | 'south' | 'southeast' | 'smart' | undefined;
  /** Make a still of an animation's first frame */
  firstFrame?: boolean | undefined;
  /** The pages or frames to take: 2, 1,3-5, 4- or all (default: 1 for a picture, else all) */
  pages?: number | string | readonly (number | string)[] | undefined;
  /** Pixels per inch to draw a PDF page or an SVG at, and for the output to state (default: 150 for PDF, 72 for SVG) */
  dpi?: number | undefined;
  /** Leave the invisible text layer out of a PDF */
  noText?: boolean | undefined;
  /** Keep a document's http, https and mailto links in a PDF */
  keepLinks?: boolean | undefined;
  /** The metadata to write into the output (default: none) */
  keep?: 'none' | 'copyright' | undefined;
  /** Convert what there is of a picture that is cut short, with a warning */
  allowPartial?: boolean | undefined;
  /** Read the words of pictures and of pages that have none, in these languages: eng+deu (default: eng) */
  ocr?: boolean | string | readonly string[] | undefined;
  /** The time of a video's poster: 2.5, 90s or 1:30 (default: the first frame that is not black) */
  at?: number | string | undefined;
  /** Also compute a BlurHash, a ThumbHash and the dominant colour */
  placeholders?: boolean | undefined;
  /** Start from these of the operator's presets, separated by commas. Other options win over them */
  preset?: string | readonly string[] | undefined;
  /** Several outputs from one decode, by name. Each inherits the options that it does not set */
  variants?: Record<string, Variant> | undefined;
  /** Largest input (default: 256MiB) */
  maxInput?: number | string | undefined;
  /** Most pixels in a frame, in or out, such as 50M (default: 268435456) */
  maxPixels?: number | string | undefined;
  /** Most frames or pages (default: 10000) */
  maxFrames?: number | string | undefined;
  /** Most memory for a worker (default: 1GiB) */
  maxMemory?: number | string | undefined;
  /** Most output from a job (default: 1GiB) */
  maxOutput?: number | string | undefined;
  /** Time for a job, or for each of its pages (default: 30s) */
  timeout?: number | string | undefined;
  /** Time for all pages of a job together (default: ten times the timeout) */
  maxJobTime?: number | string | undefined;
  /** The input formats to read, such as jpeg,png (default: all) */
  accept?: string | readonly Format[] | undefined;
  /** The password of an encrypted PDF */
  password?: string | undefined;
}

/** The options of `inspect`. A call can only lower a limit. */
export interface InspectOptions {
  /** Largest input (default: 256MiB) */
  maxInput?: number | string | undefined;
  /** Most pixels in a frame, in or out, such as 50M (default: 268435456) */
  maxPixels?: number | string | undefined;
  /** Most frames or pages (default: 10000) */
  maxFrames?: number | string | undefined;
  /** Most memory for a worker (default: 1GiB) */
  maxMemory?: number | string | undefined;
  /** Most output from a job (default: 1GiB) */
  maxOutput?: number | string | undefined;
  /** Time for a job, or for each of its pages (default: 30s) */
  timeout?: number | string | undefined;
  /** Time for all pages of a job together (default: ten times the timeout) */
  maxJobTime?: number | string | undefined;
  /** The input formats to read, such as jpeg,png (default: all) */
  accept?: string | readonly Format[] | undefined;
  /** The password of an encrypted PDF */
  password?: string | undefined;
}

/** The options of `sanitize`. A call can only lower a limit. */
export interface SanitizeOptions {
  /** Take the colour out of the picture */
  greyscale?: boolean | undefined;
  /** Lay this watermark on the picture: one of the operator's by its name or, for the command, a file */
  watermark?: string | undefined;
  /** Where the watermark goes (default: southeast) */
  watermarkPosition?: 'northwest' | 'north' | 'northeast' | 'west' | 'center' | 'east' | 'southwest' | 'south' | 'southeast' | 'tile' | undefined;
  /** The share of the output's width and height that it fits in; 0 keeps its own size (default: 0.25) */
  watermarkScale?: number | undefined;
  /** How much it covers, from 0 to 1 (default: 1) */
  watermarkOpacity?: number | undefined;
  /** Its distance from the edges, or between tiles: pixels, or below 1 a share of the side (default: 2% of the shorter side) */
  watermarkMargin?: number | readonly [number, number] | string | undefined;
  /** The quality of a lossy format (default: 80) */
  quality?: number | undefined;
  /** From 0, the fastest, to 9, the smallest files (default: 4) */
  effort?: number | undefined;
  /** Write WebP or PDF without loss */
  lossless?: boolean | undefined;
  /** Put each page of a PDF on this paper, upright or sideways as suits it */
  paper?: 'a4' | 'letter' | undefined;
  /** The pages or frames to take: 2, 1,3-5, 4- or all (default: 1 for a picture, else all) */
  pages?: number | string | readonly (number | string)[] | undefined;
  /** Pixels per inch to draw a PDF page or an SVG at, and for the output to state (default: 150 for PDF, 72 for SVG) */
  dpi?: number | undefined;
  /** Leave the invisible text layer out of a PDF */
  noText?: boolean | undefined;
  /** Keep a document's http, https and mailto links in a PDF */
  keepLinks?: boolean | undefined;
  /** The metadata to write into the output (default: none) */
  keep?: 'none' | 'copyright' | undefined;
  /** Convert what there is of a picture that is cut short, with a warning */
  allowPartial?: boolean | undefined;
  /** Read the words of pictures and of pages that have none, in these languages: eng+deu (default: eng) */
  ocr?: boolean | string | readonly string[] | undefined;
  /** The time of a video's poster: 2.5, 90s or 1:30 (default: the first frame that is not black) */
  at?: number | string | undefined;
  /** Start from these of the operator's presets, separated by commas. Other options win over them */
  preset?: string | readonly string[] | undefined;
  /** Largest input (default: 256MiB) */
  maxInput?: number | string | undefined;
  /** Most pixels in a frame, in or out, such as 50M (default: 268435456) */
  maxPixels?: number | string | undefined;
  /** Most frames or pages (default: 10000) */
  maxFrames?: number | string | undefined;
  /** Most memory for a worker (default: 1GiB) */
  maxMemory?: number | string | undefined;
  /** Most output from a job (default: 1GiB) */
  maxOutput?: number | string | undefined;
  /** Time for a job, or for each of its pages (default: 30s) */
  timeout?: number | string | undefined;
  /** Time for all pages of a job together (default: ten times the timeout) */
  maxJobTime?: number | string | undefined;
  /** The input formats to read, such as jpeg,png (default: all) */
  accept?: string | readonly Format[] | undefined;
  /** The password of an encrypted PDF */
  password?: string | undefined;
}

/** The options of `text`. A call can only lower a limit. */
export interface TextOptions {
  /** The pages or frames to take: 2, 1,3-5, 4- or all (default: 1 for a picture, else all) */
  pages?: number | string | readonly (number | string)[] | undefined;
  /** Read the words of pictures and of pages that have none, in these languages: eng+deu (default: eng) */
  ocr?: boolean | string | readonly string[] | undefined;
  /** Start from these of the operator's presets, separated by commas. Other options win over them */
  preset?: string | readonly string[] | undefined;
  /** Largest input (default: 256MiB) */
  maxInput?: number | string | undefined;
  /** Most pixels in a frame, in or out, such as 50M (default: 268435456) */
  maxPixels?: number | string | undefined;
  /** Most frames or pages (default: 10000) */
  maxFrames?: number | string | undefined;
  /** Most memory for a worker (default: 1GiB) */
  maxMemory?: number | string | undefined;
  /** Most output from a job (default: 1GiB) */
  maxOutput?: number | string | undefined;
  /** Time for a job, or for each of its pages (default: 30s) */
  timeout?: number | string | undefined;
  /** Time for all pages of a job together (default: ten times the timeout) */
  maxJobTime?: number | string | undefined;
  /** The input formats to read, such as jpeg,png (default: all) */
  accept?: string | readonly Format[] | undefined;
  /** The password of an encrypted PDF */
  password?: string | undefined;
}

/** What a child is started with. */
export interface Settings {
  /** Largest input (default: 256MiB) */
  maxInput?: number | string | undefined;
  /** Most pixels in a frame, in or out, such as 50M (default: 268435456) */
  maxPixels?: number | string | undefined;
  /** Most frames or pages (default: 10000) */
  maxFrames?: number | string | undefined;
  /** Most memory for a worker (default: 1GiB) */
  maxMemory?: number | string | undefined;
  /** Most output from a job (default: 1GiB) */
  maxOutput?: number | string | undefined;
  /** Time for a job, or for each of its pages (default: 30s) */
  timeout?: number | string | undefined;
  /** Time for all pages of a job together (default: ten times the timeout) */
  maxJobTime?: number | string | undefined;
  /** The input formats to read, such as jpeg,png (default: all) */
  accept?: string | readonly Format[] | undefined;
  /** A TOML file of settings, presets and watermarks */
  config?: string | undefined;
  /** The programs that may read uploads, in a wider box */
  helpers?: readonly Helper[] | undefined;
  /** Files that calls may ask for by name */
  watermarks?: Record<string, string> | undefined;
  /** Folders of fonts, in place of the system's */
  fontDirs?: readonly string[] | undefined;
  /** Refuse to work without these layers: namespaces, landlock, unprivileged, cgroup */
  require?: string | readonly string[] | undefined;
  /** A delegated cgroup v2 folder in which to cap each worker */
  cgroup?: string | undefined;
  /** Jobs that run at once (default: one for each core) */
  jobs?: number | undefined;
  /** Jobs that may wait (default: 256) */
  queue?: number | undefined;
  /** The most that the memory limits of all running workers may add up to */
  memoryBudget?: number | string | undefined;
  /** Bytes of all uploads and unread outputs held at once (default: 1GiB) */
  spoolBudget?: number | string | undefined;
  /** Workers that share an address layout (default: 1000) */
  retireAfter?: number | undefined;
  /** The least severe lines to log on stderr (default: warn) */
  logLevel?: string | undefined;
}

export const OPTIONS = {
  variant: [
    'width', 'height', 'fit', 'enlarge', 'noEnlarge', 'focus', 'crop', 'trim', 'rotate', 'flip', 'background',
    'greyscale', 'blur', 'sharpen', 'watermark', 'watermarkPosition', 'watermarkScale', 'watermarkOpacity',
    'watermarkMargin', 'quality', 'effort', 'lossless', 'progressive', 'palette', 'paper', 'gamut', 'maxBytes',
    'format', 'gravity', 'firstFrame',
  ],
  convert: [
    'width', 'height', 'fit', 'enlarge', 'noEnlarge', 'focus', 'crop', 'trim', 'rotate', 'flip', 'background',
    'greyscale', 'blur', 'sharpen', 'watermark', 'watermarkPosition', 'watermarkScale', 'watermarkOpacity',
    'watermarkMargin', 'quality', 'effort', 'lossless', 'progressive', 'palette', 'paper', 'gamut', 'maxBytes',
    'format', 'gravity', 'firstFrame', 'pages', 'dpi', 'noText', 'keepLinks', 'keep', 'allowPartial', 'ocr', 'at',
    'placeholders', 'preset', 'variants', 'maxInput', 'maxPixels', 'maxFrames', 'maxMemory', 'maxOutput', 'timeout',
    'maxJobTime', 'accept', 'password',
  ],
  inspect: [
    'maxInput', 'maxPixels', 'maxFrames', 'maxMemory', 'maxOutput', 'timeout', 'maxJobTime', 'accept', 'password',
  ],
  sanitize: [
    'greyscale', 'watermark', 'watermarkPosition', 'watermarkScale', 'watermarkOpacity', 'watermarkMargin', 'quality',
    'effort', 'lossless', 'paper', 'pages', 'dpi', 'noText', 'keepLinks', 'keep', 'allowPartial', 'ocr', 'at', 'preset',
    'maxInput', 'maxPixels', 'maxFrames', 'maxMemory', 'maxOutput', 'timeout', 'maxJobTime', 'accept', 'password',
  ],
  text: [
    'pages', 'ocr', 'preset', 'maxInput', 'maxPixels', 'maxFrames', 'maxMemory', 'maxOutput', 'timeout', 'maxJobTime',
    'accept', 'password',
  ],
};

export const SETTINGS = [
  'maxInput', 'maxPixels', 'maxFrames', 'maxMemory', 'maxOutput', 'timeout', 'maxJobTime', 'accept', 'config',
  'helpers', 'watermarks', 'fontDirs', 'require', 'cgroup', 'jobs', 'queue', 'memoryBudget', 'spoolBudget',
  'retireAfter', 'logLevel',
];

export const VARIABLES = [
  'PATH', 'TMPDIR', 'GLOVEBOX_MAX_INPUT', 'GLOVEBOX_MAX_PIXELS', 'GLOVEBOX_MAX_FRAMES', 'GLOVEBOX_MAX_MEMORY',
  'GLOVEBOX_MAX_OUTPUT', 'GLOVEBOX_TIMEOUT', 'GLOVEBOX_MAX_JOB_TIME', 'GLOVEBOX_ACCEPT', 'GLOVEBOX_CONFIG',
  'GLOVEBOX_HELPERS', 'GLOVEBOX_WATERMARK', 'GLOVEBOX_FONT_DIR', 'GLOVEBOX_NO_FONTS', 'GLOVEBOX_REQUIRE',
  'GLOVEBOX_CGROUP', 'GLOVEBOX_JOBS', 'GLOVEBOX_QUEUE', 'GLOVEBOX_MEMORY_BUDGET', 'GLOVEBOX_SPOOL_BUDGET',
  'GLOVEBOX_RETIRE_AFTER', 'GLOVEBOX_LOG_LEVEL',
];
