// Package browsertest drives the console and the visitors' pages in headless
// Chromium, against a follower of a cluster of three real processes.
package browsertest
