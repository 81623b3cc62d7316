package rest

import (
	"bytes"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/link"
)

func (a *API) createDomain(c call) error {
	patch, err := readJSON[link.DomainPatch](c)
	if err != nil {
		return err
	}
	domain, unconfirmed, err := a.service.CreateDomain(c.ctx, c.caller, patch)
	return answerChange(c, fasthttp.StatusCreated, domain, unconfirmed, err)
}

func (a *API) listDomains(c call) error {
	domains, err := a.service.ListDomains(c.ctx, c.caller)
	return answer(c, struct {
		Domains []link.Domain `json:"domains"`
	}{domains}, err)
}

func (a *API) updateDomain(c call) error {
	patch, err := readJSON[link.DomainPatch](c)
	if err != nil {
		return err
	}
	domain, unconfirmed, err := a.service.UpdateDomain(c.ctx, c.caller, c.params[0], patch)
	return answerChange(c, fasthttp.StatusOK, domain, unconfirmed, err)
}

func (a *API) deleteDomain(c call) error {
	unconfirmed, err := a.service.DeleteDomain(c.ctx, c.caller, c.params[0])
	return answerChange(c, fasthttp.StatusNoContent, struct{}{}, unconfirmed, err)
}

func (a *API) putDomainFile(c call) error {
	if err := c.refuseForm(); err != nil {
		return err
	}
	domain, unconfirmed, err := a.service.PutDomainFile(c.ctx, c.caller, c.params[0], c.params[1], bytes.Clone(c.http.PostBody()))
	return answerChange(c, fasthttp.StatusOK, domain, unconfirmed, err)
}

func (a *API) getDomainFile(c call) error {
	content, contentType, err := a.service.DomainFile(c.ctx, c.caller, c.params[0], c.params[1])
	return answerFile(c, contentType, content, err)
}

func (a *API) deleteDomainFile(c call) error {
	unconfirmed, err := a.service.DeleteDomainFile(c.ctx, c.caller, c.params[0], c.params[1])
	return answerChange(c, fasthttp.StatusNoContent, struct{}{}, unconfirmed, err)
}

func (a *API) listCertificates(c call) error {
	certificates, err := a.service.ListCertificates(c.ctx, c.caller)
	return answer(c, struct {
		Certificates []link.Certificate `json:"certificates"`
	}{certificates}, err)
}
