// Package surface has the tests that hold what the project shows to the outside: its exported names and its documented limits.
package surface
