package link

// Tag stands for all its spellings, which differ only in letter case.
type Tag struct {
	Name  string `json:"name"`
	Links int64  `json:"links"`
	// Clicks are the lifetime clicks of those links, by people.
	Clicks int64 `json:"clicks"`
}

// TagPage is part of an account's tags. Only the last has no NextCursor.
type TagPage struct {
	Tags       []Tag  `json:"tags"`
	NextCursor string `json:"next_cursor,omitempty"`
}

// TagPatch is one change to all the links with a tag. Exactly one field must be set.
type TagPatch struct {
	Disabled Change[bool] `json:"disabled,omitzero"`
	// Name renames the tag. If that name is in use, the two are merged.
	Name Change[string] `json:"name,omitzero"`
	// Account is for admins, and moves the links.
	Account Change[string] `json:"account,omitzero"`
}

// Progress says how far a change to many links has got.
type Progress struct {
	Changed int `json:"changed"`
	// Remaining counts the links that the change has yet to reach, and NextCursor is where it goes on.
	// Both are zero when it is finished.
	Remaining  int64  `json:"remaining,omitempty"`
	NextCursor string `json:"next_cursor,omitempty"`
}
