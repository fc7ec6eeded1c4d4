//! Korean banks, by the three-digit codes of the national clearing house (KFTC).

use super::secret::Secret;

/// Code, name, and PortOne's name for it.
const BANKS: &[Bank] = &[
    Bank("002", "산업은행", "KDB"),
    Bank("003", "기업은행", "IBK"),
    Bank("004", "국민은행", "KOOKMIN"),
    Bank("007", "수협은행", "SUHYUP"),
    Bank("011", "농협은행", "NONGHYUP"),
    Bank("012", "지역농축협", "LOCAL_NONGHYUP"),
    Bank("020", "우리은행", "WOORI"),
    Bank("023", "SC제일은행", "STANDARD_CHARTERED"),
    Bank("027", "한국씨티은행", "CITI"),
    Bank("031", "아이엠뱅크", "DAEGU"),
    Bank("032", "부산은행", "BUSAN"),
    Bank("034", "광주은행", "KWANGJU"),
    Bank("035", "제주은행", "JEJU"),
    Bank("037", "전북은행", "JEONBUK"),
    Bank("039", "경남은행", "KYONGNAM"),
    Bank("045", "새마을금고", "KFCC"),
    Bank("048", "신협", "SHINHYUP"),
    Bank("050", "저축은행", "SAVINGS_BANK"),
    Bank("064", "산림조합", "NFCF"),
    Bank("071", "우체국", "POST"),
    Bank("081", "하나은행", "HANA"),
    Bank("088", "신한은행", "SHINHAN"),
    Bank("089", "케이뱅크", "K_BANK"),
    Bank("090", "카카오뱅크", "KAKAO"),
    Bank("092", "토스뱅크", "TOSS"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bank(&'static str, &'static str, &'static str);

impl Bank {
    /// By its code, or by what a gateway calls it.
    pub(crate) fn find(text: &str) -> Option<Self> {
        BANKS
            .iter()
            .copied()
            .find(|bank| [bank.code(), bank.at_portone(), bank.at_toss()].contains(&text))
    }

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        BANKS.iter().copied()
    }

    pub(crate) const fn code(self) -> &'static str {
        self.0
    }

    pub(crate) const fn name(self) -> &'static str {
        self.1
    }

    pub(crate) const fn at_portone(self) -> &'static str {
        self.2
    }

    /// Toss drops the leading zero, and keeps Kookmin's older number.
    pub(crate) fn at_toss(self) -> &'static str {
        match self.0 {
            "004" => "06",
            code => code.split_at(1).1,
        }
    }
}

/// Where money is to be sent. It is stored encrypted, and shown whole only on a transfer sheet.
#[derive(Clone)]
pub(crate) struct BankAccount {
    pub bank: Bank,
    /// Digits alone.
    pub number: Secret,
    pub holder: String,
}

impl BankAccount {
    /// Enough to recognise it by, and to store unencrypted.
    pub(crate) fn masked(&self) -> String {
        let number = self.number.expose();
        let last = number
            .get(number.len().saturating_sub(4)..)
            .unwrap_or_default();
        format!("{} ****{last} {}", self.bank.name(), self.holder)
    }

    /// The form in which it is encrypted.
    pub(crate) fn packed(&self) -> Secret {
        Secret::new(format!(
            "{} {} {}",
            self.bank.code(),
            self.number.expose(),
            self.holder
        ))
    }

    pub(crate) fn unpack(packed: &Secret) -> Option<Self> {
        let (code, rest) = packed.expose().split_once(' ')?;
        let (number, holder) = rest.split_once(' ')?;
        Some(Self {
            bank: Bank::find(code)?,
            number: Secret::new(number),
            holder: holder.to_owned(),
        })
    }
}
