package grpcapi

import (
	health "google.golang.org/grpc/health/grpc_health_v1"
	reflectionv1 "google.golang.org/grpc/reflection/grpc_reflection_v1"
	reflectionv1alpha "google.golang.org/grpc/reflection/grpc_reflection_v1alpha"

	"github.com/skifflinks/skiff/internal/admission"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

// policy says how the calls of a method are let in.
type policy struct {
	// public methods need no key and no admission, and take only small messages.
	public bool
	// paged methods have a limit in their request, from which their work follows.
	paged bool
	// work is that of any other method, but for the size of the message.
	work admission.Work
}

var (
	public    = policy{public: true}
	urgent    = policy{work: admission.Work{Class: admission.Urgent}}
	smallRead = policy{work: admission.Work{Class: admission.Read}}
	create    = policy{work: admission.Work{Class: admission.Write}}
	pagedList = policy{paged: true}
	wholeList = policy{work: admission.Page(0)}
	report    = policy{work: admission.Report()}
	picture   = policy{work: admission.Picture()}
	batch     = policy{work: admission.Work{Class: admission.BulkWrite}}
)

// policies has every method that the server offers.
var policies = map[string]policy{
	skiffv1.LinkService_CreateLink_FullMethodName:       create,
	skiffv1.LinkService_GetLink_FullMethodName:          smallRead,
	skiffv1.LinkService_BatchCreateLinks_FullMethodName: batch,
	skiffv1.LinkService_ListLinks_FullMethodName:        pagedList,
	skiffv1.LinkService_UpdateLink_FullMethodName:       urgent,
	skiffv1.LinkService_DeleteLink_FullMethodName:       urgent,
	skiffv1.LinkService_UpdateTag_FullMethodName:        urgent,
	skiffv1.LinkService_ResolveLink_FullMethodName:      smallRead,
	skiffv1.LinkService_GetQRCode_FullMethodName:        picture,
	skiffv1.LinkService_GetLinkStats_FullMethodName:     report,
	skiffv1.LinkService_ListTopLinks_FullMethodName:     report,
	skiffv1.LinkService_ImportLinks_FullMethodName:      batch,
	skiffv1.LinkService_ExportLinks_FullMethodName:      report,
	skiffv1.LinkService_ListDomains_FullMethodName:      wholeList,
	skiffv1.LinkService_GetIdentity_FullMethodName:      smallRead,
	skiffv1.LinkService_CreateSignInLink_FullMethodName: urgent,

	skiffv1.AdminService_CreateAccount_FullMethodName:       urgent,
	skiffv1.AdminService_GetAccount_FullMethodName:          smallRead,
	skiffv1.AdminService_ListAccounts_FullMethodName:        wholeList,
	skiffv1.AdminService_UpdateAccount_FullMethodName:       urgent,
	skiffv1.AdminService_CreateKey_FullMethodName:           urgent,
	skiffv1.AdminService_ListKeys_FullMethodName:            wholeList,
	skiffv1.AdminService_RevokeKey_FullMethodName:           urgent,
	skiffv1.AdminService_AddToBlocklist_FullMethodName:      urgent,
	skiffv1.AdminService_RemoveFromBlocklist_FullMethodName: urgent,
	skiffv1.AdminService_ListBlocklist_FullMethodName:       pagedList,
	skiffv1.AdminService_CreateDomain_FullMethodName:        urgent,
	skiffv1.AdminService_UpdateDomain_FullMethodName:        urgent,
	skiffv1.AdminService_GetSettings_FullMethodName:         smallRead,
	skiffv1.AdminService_UpdateSettings_FullMethodName:      urgent,
	skiffv1.AdminService_ListAudit_FullMethodName:           pagedList,
	skiffv1.AdminService_GetCluster_FullMethodName:          urgent,
	skiffv1.AdminService_RemoveNode_FullMethodName:          urgent,
	skiffv1.AdminService_TransferLeader_FullMethodName:      urgent,
	skiffv1.AdminService_FinalizeUpgrade_FullMethodName:     urgent,
	skiffv1.AdminService_UnfreezeAliases_FullMethodName:     urgent,
	// These two start at once, and their passes over the state are paced step by step.
	skiffv1.AdminService_VerifyCluster_FullMethodName: urgent,
	skiffv1.AdminService_Backup_FullMethodName:        urgent,

	skiffv1.TeamService_AddMember_FullMethodName:         urgent,
	skiffv1.TeamService_ListMembers_FullMethodName:       pagedList,
	skiffv1.TeamService_UpdateMember_FullMethodName:      urgent,
	skiffv1.TeamService_RemoveMember_FullMethodName:      urgent,
	skiffv1.TeamService_ListGroups_FullMethodName:        wholeList,
	skiffv1.TeamService_MapGroup_FullMethodName:          urgent,
	skiffv1.TeamService_UnmapGroup_FullMethodName:        urgent,
	skiffv1.TeamService_MoveLinks_FullMethodName:         urgent,
	skiffv1.TeamService_CreatePersonalKey_FullMethodName: urgent,
	skiffv1.TeamService_ListPersonalKeys_FullMethodName:  wholeList,
	skiffv1.TeamService_RevokePersonalKey_FullMethodName: urgent,

	skiffv1.DomainService_DeleteDomain_FullMethodName:     urgent,
	skiffv1.DomainService_PutDomainFile_FullMethodName:    urgent,
	skiffv1.DomainService_GetDomainFile_FullMethodName:    picture,
	skiffv1.DomainService_DeleteDomainFile_FullMethodName: urgent,
	skiffv1.DomainService_ListCertificates_FullMethodName: wholeList,

	skiffv1.HistoryService_GetLinkHistory_FullMethodName: pagedList,
	skiffv1.HistoryService_ListBin_FullMethodName:        pagedList,
	skiffv1.HistoryService_RestoreLink_FullMethodName:    urgent,

	skiffv1.CampaignService_GetStats_FullMethodName:  report,
	skiffv1.CampaignService_ListTags_FullMethodName:  report,
	skiffv1.CampaignService_RemoveTag_FullMethodName: urgent,

	skiffv1.WebhookService_CreateWebhook_FullMethodName: urgent,
	skiffv1.WebhookService_ListWebhooks_FullMethodName:  wholeList,
	skiffv1.WebhookService_GetWebhook_FullMethodName:    smallRead,
	skiffv1.WebhookService_DeleteWebhook_FullMethodName: urgent,
	skiffv1.WebhookService_TestWebhook_FullMethodName:   smallRead,

	skiffv1.BlocklistService_TryBlocklist_FullMethodName: report,
	skiffv1.BlocklistService_CreateFeed_FullMethodName:   urgent,
	skiffv1.BlocklistService_ListFeeds_FullMethodName:    wholeList,
	skiffv1.BlocklistService_UpdateFeed_FullMethodName:   urgent,
	skiffv1.BlocklistService_DeleteFeed_FullMethodName:   urgent,

	health.Health_Check_FullMethodName:                                     public,
	health.Health_List_FullMethodName:                                      public,
	health.Health_Watch_FullMethodName:                                     public,
	reflectionv1.ServerReflection_ServerReflectionInfo_FullMethodName:      public,
	reflectionv1alpha.ServerReflection_ServerReflectionInfo_FullMethodName: public,
}
