//! What can be done in the console, and by whom.

use crate::domain::actor::Role;
use crate::domain::text_enum::text_enum;

text_enum! {
    pub(in crate::http::console) enum Action {
        Sync = "sync" => ["결제사와 동기화", "Sync"],
        RetrySync = "retry_sync" => ["결제사와 동기화", "Sync"],
        RetryGrant = "retry_grant" => ["지급 재시도", "Retry the grant"],
        RetryJob = "retry_job" => ["다시 실행", "Run again"],
        Resend = "resend" => ["다시 보내기", "Resend"],
        Resolve = "resolve" => ["해결 처리", "Resolve"],
        AssignCancel = "assign_cancel" => ["취소 상품 지정", "Assign the cancel"],
        SaveCustomer = "save_customer" => ["고객 저장", "Save the customer"],
        MakeOrder = "make_order" => ["주문 만들기", "Make an order"],
        Hold = "hold" => ["홀딩", "Place a hold"],
        EndHold = "end_hold" => ["홀딩 끝내기", "End the hold"],
        ChangePlan = "change_plan" => ["요금제 변경", "Change the plan"],
        AddCoupon = "add_coupon" => ["쿠폰 적용", "Add a coupon"],
        RepriceSubscribers = "reprice_subscribers" => ["기존 구독자 요금 변경", "Change its subscribers' price"],
        MakeCoupons = "make_coupons" => ["일회용 쿠폰 여러 장 만들기", "Make single-use codes"],
        SaveSeller = "save_seller" => ["판매자 저장", "Save the seller"],
        Refund = "refund" => ["환불", "Refund"],
        RefundByPolicy = "refund_by_policy" => ["정책대로 환불", "Refund by policy"],
        RefundHeld = "refund_held" => ["환불", "Refund"],
        RetryRefund = "retry_refund" => ["환불 재시도", "Retry the refund"],
        RecordTransfer = "record_transfer" => ["이체 기록", "Record a transfer"],
        WithdrawRefund = "withdraw_refund" => ["환불 철회", "Withdraw"],
        OfflinePayment = "offline_payment" => ["직접 받은 결제 기록", "Record an offline payment"],
        RecordCashReceipt = "record_cash_receipt" => ["현금영수증·세금계산서 별도 발급 기록", "Record a receipt or tax invoice"],
        FailOrder = "fail_order" => ["실패 처리", "Fail the order"],
        Give = "give" => ["이용 권한 지급", "Give access"],
        Extend = "extend" => ["종료일 변경", "Move its end"],
        Revoke = "revoke" => ["회수", "Revoke"],
        Adjust = "adjust" => ["횟수 조정", "Adjust lessons"],
        MoveBooking = "move_booking" => ["예약 변경", "Move"],
        MoveBillingDate = "move_billing_date" => ["결제일 변경", "Move the billing date"],
        Cancel = "cancel" => ["해지", "Cancel"],
        UndoCancel = "undo_cancel" => ["해지 취소", "Undo the cancel"],
        Pause = "pause" => ["일시 정지", "Pause"],
        Resume = "resume" => ["재개", "Resume"],
        PayNow = "pay_now" => ["지금 결제", "Pay now"],
        Erase = "erase" => ["개인정보 삭제", "Erase personal data"],
        SaveProduct = "save_product" => ["상품 저장", "Save the product"],
        LoadProducts = "load_products" => ["엑셀로 상품 올리기", "Load products from a sheet"],
        ReconcileFile = "reconcile_file" => ["정산 파일로 대사", "Reconcile a settlement file"],
        SaveCoupon = "save_coupon" => ["쿠폰 저장", "Save the coupon"],
        Reconcile = "reconcile" => ["대사 실행", "Reconcile a day"],
        Settle = "settle" => ["정산서 만들기", "Draw up statements"],
        ExportSheet = "export_sheet" => ["이체 목록 만들기", "Make a transfer sheet"],
        ReleaseSale = "release_sale" => ["보류 해제", "Release the sale"],
        PayTax = "pay_tax" => ["납부 기록", "Record the payment"],
        RecordMovement = "record_movement" => ["자금 이동 기록", "Record a movement"],
        PayStatement = "pay_statement" => ["이체 기록", "Record a transfer"],
        RetryStatement = "retry_statement" => ["다시 지급", "Make it due again"],
        AddOperator = "add_operator" => ["담당자 추가", "Add an operator"],
        SetRole = "set_role" => ["역할 변경", "Change the role"],
        ResetOperator = "reset_operator" => ["비밀번호·2단계 인증 초기화", "Reset their login"],
        DisableOperator = "disable_operator" => ["사용 중지", "Disable"],
        ChangePassword = "change_password" => ["비밀번호 변경", "Change the password"],
        LogOut = "log_out" => ["로그아웃", "Log out"],
    }
}

/// The file that has an action's page and runs it.
pub(super) enum Group {
    Access,
    Account,
    Books,
    Coupons,
    Desk,
    Incidents,
    Operators,
    ProductSheet,
    Products,
    Refunds,
    Repricing,
    Sellers,
    SettlementFile,
    Subscriptions,
}

impl Action {
    pub(super) const fn group(self) -> Group {
        use Action::*;
        match self {
            Give | Extend | Revoke | Adjust | MoveBooking | Hold | EndHold => Group::Access,
            ChangePassword | LogOut => Group::Account,
            Reconcile | Settle | ExportSheet | PayStatement | RetryStatement | ReleaseSale
            | PayTax | RecordMovement => Group::Books,
            SaveCoupon | MakeCoupons => Group::Coupons,
            SaveCustomer | Erase | MakeOrder | OfflinePayment | RecordCashReceipt | FailOrder
            | Sync => Group::Desk,
            RetrySync | RetryGrant | RetryJob | Resend | Resolve | AssignCancel | RefundHeld => {
                Group::Incidents
            }
            SaveProduct => Group::Products,
            LoadProducts => Group::ProductSheet,
            RepriceSubscribers => Group::Repricing,
            ReconcileFile => Group::SettlementFile,
            Refund | RefundByPolicy | RetryRefund | RecordTransfer | WithdrawRefund => {
                Group::Refunds
            }
            SaveSeller => Group::Sellers,
            AddOperator | SetRole | ResetOperator | DisableOperator => Group::Operators,
            MoveBillingDate | Cancel | UndoCancel | Pause | Resume | PayNow | ChangePlan
            | AddCoupon => Group::Subscriptions,
        }
    }

    pub(in crate::http::console) const fn is_open_to(self, role: Role) -> bool {
        use Action::*;
        match (self, self.group()) {
            (_, Group::Account) => true,
            (RecordTransfer | WithdrawRefund | RecordCashReceipt, _)
            | (_, Group::Books | Group::Sellers | Group::SettlementFile) => {
                matches!(role, Role::Finance | Role::Admin)
            }
            (Sync | OfflinePayment, _) | (_, Group::Incidents | Group::Refunds) => {
                !matches!(role, Role::Viewer)
            }
            (_, Group::Access | Group::Desk | Group::Subscriptions) => {
                matches!(role, Role::Support | Role::Admin)
            }
            (
                _,
                Group::Products
                | Group::ProductSheet
                | Group::Repricing
                | Group::Coupons
                | Group::Operators,
            ) => matches!(role, Role::Admin),
        }
    }

    /// Whether it starts with an upload, whose id it then acts on.
    pub(super) const fn takes_a_file(self) -> bool {
        matches!(self, Self::LoadProducts | Self::ReconcileFile)
    }

    /// Whether its button runs it, with no page between. None of these takes a value or moves money.
    pub(super) const fn is_direct(self) -> bool {
        use Action::*;
        matches!(
            self,
            Sync | RetrySync | RetryGrant | RetryJob | Resend | Settle | ExportSheet | LogOut
        )
    }
}
