package sensitive

import "strings"

// words holds whole words, and pairs of words run together. Plurals are added.
var words = func() map[string]Class {
	table := map[string]Class{}
	for class, list := range map[Class]string{
		Secret: `pass pwd pw pin otp totp cvv cvc csc jwt auth bearer csrf xsrf dsn salt signature hmac
			session sessionid sid phpsessid jsessionid mnemonic redacted sensitive apikey accesskey privatekey privkey
			signingkey encryptionkey masterkey licensekey sshkey clientkey appkey authkey subscriptionkey
			connectionstring securitycode recoverycode backupcode verificationcode resetcode accesscode mfacode
			securityanswer passcode passkey`,
		Personal: `mail tel fax mobile cell msisdn addr street city town zip zipcode postcode postal dob born
			ssn sin nino tin taxid nationalid mynumber licence licenseplate licensenumber driverlicense driverslicense
			card cardnumber cardno creditcard cardholder ccnumber pan iban bankaccount accountnumber accountno
			routingnumber salary gender sex age ethnicity religion nationality diagnosis ip ipv clientip forwarded
			lat lng lon latitude longitude geo gps login contact pii personal kana kanji furigana yomi
			medication allergy allergen imei imsi iccid shipto billto soldto deliverto
			keitai shimei namae jusho juusho denwa yubin sei mei`,
		Role: `user customer client owner author recipient sender receiver buyer seller payer payee member
			employee patient guest person holder assignee applicant student passenger spouse wife husband mother father
			maiden daughter brother sister sibling ofkin guardian doctor physician nurse beneficiary attendee signer signatory
			approver reviewer requester submitter prescription medicine drug assignedto createdby updatedby modifiedby
			deletedby signedby approvedby reviewedby requestedby submittedby receivedby orderedby sentby cancelledby
			canceledby rejectedby uploadedby invitedby ownedby postedby editedby`,
		Roles:    `people wives beneficiaries signatories`,
		Harmless: `hostname namespace rename tokenizer typename`,
	} {
		for word := range strings.FieldsSeq(list) {
			plural := class
			if class == Role {
				plural = Roles
			}
			table[word], table[word+"s"], table[word+"es"] = class, plural, plural
		}
	}
	table["cities"], table["salaries"], table["allergies"], table["diagnoses"] = Personal, Personal, Personal, Personal
	delete(table, "passes")
	delete(table, "panes")
	return table
}()

// stemsByInitial holds the words that count wherever they stand in a longer one.
var stemsByInitial = func() (index stemIndex) {
	for _, s := range stems(
		`password passwd passphrase secret token cookie credential authorization authorisation apikey privatekey accesskey`,
		`name email phone address birth passport`,
	) {
		index[s.text[0]-'a'] = append(index[s.text[0]-'a'], s)
	}
	return index
}()

// japanese is matched anywhere in a name, since the script has no word breaks.
var japanese = stems(
	`パスワード ﾊﾟｽﾜｰﾄﾞ ぱすわーど パスコード 暗証 秘密 トークン クッキー 認証 合言葉 セキュリティコード シークレット APIキー`,
	`名 姓 苗字 住所 所在地 番地 市区町村 郵便 電話 携帯 連絡先 宛先 届け先 メール メアド アドレス 生年月日 誕生 年齢 性別
		マイナンバー 個人 口座 カード 免許 旅券 パスポート 保険証 年収 給与 担当者 フリガナ ふりがな カナ かな なまえ`,
)

func stems(secret, personal string) (list []stem) {
	for text := range strings.FieldsSeq(secret) {
		list = append(list, stem{text, Secret})
	}
	for text := range strings.FieldsSeq(personal) {
		list = append(list, stem{text, Personal})
	}
	return list
}

// measures are last words that describe a credential without being one.
var measures = set(`count total type kind at ttl expiry expires enabled required used limit status`)

var structural = set(`id name first last middle given family full display kana email phone mobile tel fax address line
	street city town state region prefecture country zip postal code building floor room unit number type kind label value
	home work primary billing shipping verified created updated at count total items data status card brand exp month year
	day date password token login logout me new next
	氏名 名前 姓 名 住所 郵便番号 都道府県 市区町村 番地 電話 電話番号 メール メールアドレス 生年月日 フリガナ パスワード`)

var harmlessHeaders = set(`accept accept-charset accept-encoding accept-language accept-ranges
	access-control-allow-credentials access-control-allow-headers access-control-allow-methods
	access-control-expose-headers access-control-max-age allow alt-svc cache-control connection
	content-encoding content-language content-length content-range content-security-policy content-type
	contenttype content_type date etag expires if-match if-modified-since if-none-match keep-alive last-modified
	permissions-policy pragma range referrer-policy retry-after strict-transport-security trailer
	transfer-encoding upgrade vary x-content-type-options x-frame-options x-xss-protection`)

// ordinary holds the words that error messages are made of.
var ordinary = set(`a an the of for to in on at by from with and or not no is are was has have must cannot can could
	does did should be been too out already while when invalid missing empty expired required unknown unexpected
	failed failure error bad wrong malformed denied refused rejected revoked unauthorized forbidden found exists
	nil null none true false eof context connection timeout dial read write open parse sql http get post put
	patch delete head unable unsupported mismatch token tokens auth authentication authorization scheme header
	realm credentials internal server request requests gateway service unavailable many method allowed entity
	unprocessable content large payment precondition implemented conflict moved permanently temporary permanent
	redirect see other modified media type acceptable key value duplicate violates unique constraint foreign check table
	column relation index row`)

// Ordinary reports whether word is too common in messages to identify anyone.
func Ordinary(word string) bool { return hasFolded(ordinary, word) }

func set(list string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		members[word] = true
	}
	return members
}
