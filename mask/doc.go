// Package mask turns values into text that is safe to log.
//
// Values are compared raw and masked once, on their way out. A [Masker] hides
//
//   - fields, keys, headers and parameters whose name speaks of a secret or a
//     person, with all beneath them, and fields tagged `penguin:"mask"`;
//   - e-mail addresses, phone and card numbers and tokens wherever they stand;
//   - prose, and the quoted parts of errors.
//
// Numbers, times and codes stay readable. What is hidden becomes a short keyed
// digest such as <masked 3fa1c2d0>, so equal values show alike. The key is
// PENGUIN_KEY, or else random for each process.
//
// [Reveal], [Hide], [RevealOnly], [HideFunc] and the tag `penguin:"reveal"`
// change the defaults.
package mask
