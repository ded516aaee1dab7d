// Package sampler decides which calls take part in an experiment.
//
// # Choosing calls
//
// [Probability] picks calls at random, [Sticky] picks keys such as tenants,
// and a [Dial] does either at a probability that can change while the program
// runs. A [Window] admits calls on certain days and hours.
//
// # Capping cost
//
// [Rate] caps sampled calls per period, and [Overhead] the time they add.
//
// # Combining
//
// [AllOf] and [AnyOf] combine any of these with each other and with your own
// [Sampler].
//
// # Bad settings
//
// Constructors do not fail, so that they nest. A sampler with a bad setting
// admits nothing, and [Validate], which experiment.New calls, says what is
// wrong. The functions that parse text return errors themselves.
package sampler
