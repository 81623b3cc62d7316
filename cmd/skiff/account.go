package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/link"
)

type accountList struct {
	Accounts []link.Account `json:"accounts"`
}

func newAccountCommand() *cobra.Command {
	create := &cobra.Command{
		Use: "create NAME", Short: "Make an account", Args: cobra.ExactArgs(1),
		Example: "  skiff account create marketing --creates-per-minute 600\n  skiff key create marketing --name newsletter",
	}
	update := &cobra.Command{Use: "update NAME", Short: "Change an account's role, limits or default domain", Args: cobra.ExactArgs(1), Example: "  skiff account update marketing --max-aliases none"}
	initial, changes := addAccountFlags(create), addAccountFlags(update)
	needsAFlag(update)
	suspension := func(verb, short string, suspended bool) *cobra.Command {
		return changing(&cobra.Command{Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1), Example: "  skiff account " + verb + " marketing"}, printAccount,
			func(in invocation) (link.Account, link.Unconfirmed, error) {
				return in.UpdateAccount(in.ctx, in.args[0], link.AccountPatch{Suspended: link.To(suspended)})
			})
	}
	return group("account", "Manage the teams that own links",
		changing(create, printAccount, func(in invocation) (link.Account, link.Unconfirmed, error) {
			return in.CreateAccount(in.ctx, in.args[0], initial())
		}),
		changing(update, printAccount, func(in invocation) (link.Account, link.Unconfirmed, error) {
			return in.UpdateAccount(in.ctx, in.args[0], changes())
		}),
		reading(&cobra.Command{Use: "get NAME", Short: "Show an account", Args: cobra.ExactArgs(1)}, printAccount,
			func(in invocation) (link.Account, error) { return in.GetAccount(in.ctx, in.args[0]) }),
		reading(&cobra.Command{Use: "list", Short: "List the accounts", Args: cobra.NoArgs}, printAccounts, func(in invocation) (list accountList, err error) {
			list.Accounts, err = in.ListAccounts(in.ctx)
			return list, err
		}),
		suspension("suspend", "Stop an account's keys and all its links", true), suspension("resume", "Undo a suspension", false))
}

func addAccountFlags(command *cobra.Command) func() link.AccountPatch {
	var rate, aliases limitValue
	flags := command.Flags()
	admin := flags.Bool("admin", false, "may manage the cluster, the accounts and everyone's links")
	flags.Var(&rate, "creates-per-minute", "a number, or none")
	flags.Var(&aliases, "max-aliases", "a number, or none")
	domain := flags.String("default-domain", "", "the domain of its links unless they name one, or none for the cluster's")
	countVisitors := flags.Bool("count-visitors", false, "estimate the visitors of each day; a manager may set this too")
	return func() link.AccountPatch {
		return link.AccountPatch{
			Admin: given(flags, "admin", *admin), CreatesPerMinute: given(flags, "creates-per-minute", rate.limit), MaxAliases: given(flags, "max-aliases", aliases.limit),
			DefaultDomain: given(flags, "default-domain", blank(*domain, "none")),
			CountVisitors: given(flags, "count-visitors", *countVisitors),
		}
	}
}

// limitValue is a flag that is a number, or none.
type limitValue struct{ limit *int32 }

func (*limitValue) String() string { return "" }
func (*limitValue) Type() string   { return "limit" }

func (v *limitValue) Set(text string) error {
	if v.limit = nil; text == "none" {
		return nil
	}
	number, err := strconv.ParseInt(text, 10, 32)
	if v.limit = new(int32(number)); err != nil {
		return errors.New("write a number, or none")
	}
	return nil
}

func printAccount(p *printer, account link.Account) {
	printAccounts(p, accountList{[]link.Account{account}})
}

func printAccounts(p *printer, list accountList) {
	limit := func(value *int32) string {
		if value == nil {
			return "no limit"
		}
		return fmt.Sprint(*value)
	}
	p.row("NAME", "ROLE", "STATUS", "CREATES A MINUTE", "ALIASES", "MAX ALIASES", "CREATED", "DEFAULT DOMAIN", "VISITORS")
	for _, a := range list.Accounts {
		p.row(a.Name, either(a.Admin, "admin", "member"), either(a.Suspended, "suspended", "active"),
			limit(a.CreatesPerMinute), fmt.Sprint(a.Aliases), limit(a.MaxAliases), a.CreatedAt.Format(time.DateOnly), cmp.Or(a.DefaultDomain, "-"),
			either(a.CountVisitors, "counted", "-"))
	}
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
